package scratch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// kind is what an ignored file or folder is.
type kind int

const (
	other kind = iota
	// packages are installed dependencies, which no check writes to.
	packages
	// virtualEnv is packages too, with files that name the project's folder.
	virtualEnv
	// workings are built dependencies or local settings, which a check may write to.
	workings
)

func kindOf(file string) kind {
	switch name := filepath.Base(file); {
	case exists(filepath.Join(file, "pyvenv.cfg")):
		return virtualEnv
	case slices.Contains([]string{"node_modules", "bower_components", "vendor", ".bundle", ".yarn", "Pods", "deps"}, name),
		strings.HasSuffix(filepath.ToSlash(file), "/vendor/bundle"):
		return packages
	case name == "target" && exists(filepath.Join(filepath.Dir(file), "Cargo.toml")),
		name == ".env", strings.HasPrefix(name, ".env."), strings.HasPrefix(name, ".pnp."), strings.HasSuffix(name, ".egg-info"), name == "Cargo.lock":
		return workings
	default:
		return other
	}
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// isDependency reports whether a folder holds installed or built dependencies.
func isDependency(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir() && kindOf(dir) != other
}

// IsInstalled reports whether a file that git does not track, given from a work tree's top, is a cache, or part of a dependency or of another repository.
func IsInstalled(top, file string) bool {
	for dir := file; dir != "."; dir = filepath.Dir(dir) {
		if isDependency(filepath.Join(top, dir)) {
			return true
		}
	}
	return isCache(file) || strings.HasSuffix(file, "/")
}

// borrow gives the copy what it needs of the original beside a tree: ignored files, and the content of submodules.
func (c *Copy) borrow(ctx context.Context) error {
	files, err := ignored(ctx, c.Git)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !c.All && kindOf(filepath.Join(c.Git.Dir, file)) == other })
	untracked, err := c.Git.Paths(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	for _, file := range untracked {
		if isDependency(filepath.Join(c.Git.Dir, file)) {
			files = append(files, strings.TrimSuffix(file, "/"))
		}
	}
	index, err := c.git(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for row := range strings.SplitSeq(index, "\x00") {
		if about, file, _ := strings.Cut(row, "\t"); strings.HasPrefix(about, "160000") {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if err := c.mirror(ctx, file); err != nil {
			return err
		}
	}
	c.kept = append(c.kept, files...)
	return nil
}

// mirror copies a file or folder of the original, and points what names the original at the copy.
func (c *Copy) mirror(ctx context.Context, name string) error {
	root := filepath.Join(c.Git.Dir, name)
	k := kindOf(root)
	return filepath.WalkDir(root, func(from string, d fs.DirEntry, err error) error {
		to := c.moved(from)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case d.IsDir() && c.leavesOut(from, k):
			return fs.SkipDir
		case d.IsDir() || d.Name() == ".git" || exists(to):
			return nil
		}
		return c.mirrorFile(from, to, d, k)
	})
}

// leavesOut reports whether a folder is a cache, or code that was put among Node's packages by hand.
func (c *Copy) leavesOut(dir string, k kind) bool {
	name := filepath.Base(dir)
	isPackage := filepath.Base(filepath.Dir(dir)) == "node_modules" && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "@")
	return isCache(name) && k != virtualEnv || name == "incremental" && k == workings || isPackage && !c.All && !c.wasInstalled(dir)
}

// wasInstalled reports whether a folder in node_modules is a package that the lock file beside that knows, if there is one.
func (c *Copy) wasInstalled(dir string) bool {
	if !exists(filepath.Join(dir, "package.json")) {
		return false
	}
	project := filepath.Dir(filepath.Dir(dir))
	lock, read := c.locks[project]
	if !read {
		lock, _ = os.ReadFile(filepath.Join(project, "package-lock.json"))
		c.locks[project] = lock
	}
	return lock == nil || bytes.Contains(lock, []byte(filepath.Base(dir)+`"`))
}

// moved returns a path, or a text with paths, with the copy in the original's place.
func (c *Copy) moved(text string) string { return strings.ReplaceAll(text, c.Git.Dir, c.top) }

func (c *Copy) mirrorFile(from, to string, d fs.DirEntry, k kind) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	info, err := d.Info()
	switch {
	case err != nil:
		return err
	case d.Type() == fs.ModeSymlink:
		return c.mirrorLink(from, to)
	case !d.Type().IsRegular():
		return nil
	case k == virtualEnv && mayNameProject(from) && info.Size() < maxScript:
		content, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		if !bytes.ContainsRune(content, 0) {
			content = []byte(c.moved(string(content)))
		}
		return os.WriteFile(to, content, info.Mode().Perm())
	case (k == packages || k == virtualEnv) && os.Link(from, to) == nil:
		return nil
	default:
		return copyFile(from, to, info)
	}
}

// mirrorLink makes a link that leads where the original's does, or to the same place in the copy.
func (c *Copy) mirrorLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	if inside, isInside := c.inCopy(target); isInside {
		target = inside
	}
	return os.Symlink(target, to)
}

// inCopy returns the copy's path for one of the original's.
func (c *Copy) inCopy(file string) (string, bool) {
	rel, err := filepath.Rel(c.Git.Dir, file)
	return filepath.Join(c.top, rel), err == nil && filepath.IsLocal(rel)
}

// maxScript is the size of the largest file in which paths are replaced.
const maxScript = 256 << 10

// mayNameProject reports whether a file of a virtual environment is a script, or part of an editable install.
func mayNameProject(file string) bool {
	name := filepath.Base(file)
	return filepath.Base(filepath.Dir(file)) == "bin" || name == "direct_url.json" || isEditable(name)
}

func isEditable(name string) bool {
	return filepath.Ext(name) == ".pth" || filepath.Ext(name) == ".egg-link" || strings.Contains(name, "_editable_")
}

// copyFile keeps the file's time, by which build tools tell what is out of date.
func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
