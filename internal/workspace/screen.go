package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

// defaultMaxMB is the size at which GitHub warns of a file.
const defaultMaxMB = 50

// Screen finds what should not be committed.
type Screen struct {
	Secrets secret.Masker
	// MaxMB is the size of the largest file. Zero means 50.
	MaxMB int
	// Allow contains globs of what is not looked at, and Copy the globs of the workflow's copy.
	Allow, Copy []string
	// Workflow is the workflow's file, from the project's root. That a secret is there makes it no less of one.
	Workflow string
}

// Unwanted returns a sentence for each unwanted thing in a tree's work since a commit, which says how to be rid of it.
func (s Screen) Unwanted(ctx context.Context, t *Tree, since string) (found []string, _ error) {
	changes, err := t.Files.since(ctx, since)
	if err != nil {
		return nil, err
	}
	look := screening{Screen: s, tree: t, since: since, changes: changes, copies: t.Setup.copies(s.Copy), folders: map[string]bool{}}
	for _, c := range changes {
		info, err := os.Lstat(t.path(c.path))
		if c.kind != added && c.kind != edited || err != nil || Matches(s.Allow, t.repo.inProject(c.path)) {
			continue
		}
		problem, err := look.at(ctx, c, info)
		if err != nil {
			return nil, err
		}
		if problem != "" && !slices.Contains(found, problem) {
			found = append(found, problem)
		}
	}
	return found, nil
}

// screening is one use of a Screen.
type screening struct {
	Screen
	tree    *Tree
	since   string
	changes []change
	// copies maps the states of the files that copy has brought to their paths.
	copies map[string]string
	// folders remembers whether a folder is a new one of dependencies.
	folders map[string]bool
}

// at returns what is wrong with one file, or "".
func (s screening) at(ctx context.Context, c change, info os.FileInfo) (string, error) {
	name := s.tree.repo.inProject
	if folder := s.dependencyFolder(ctx, c.path); folder != "" {
		return name(folder) + "/ is a folder of installed dependencies; add it to .gitignore", nil
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return "", nil
	}
	for _, check := range []func(context.Context, change, int64) (string, error){s.size, s.copied, s.secret, s.markers} {
		problem, err := check(ctx, c, info.Size())
		if err != nil || problem != "" && s.onlyMoved(ctx, c) {
			return "", err
		}
		if problem != "" {
			return name(c.path) + " " + problem, nil
		}
	}
	return "", nil
}

// installed maps the names of folders that package managers fill to a file that shows
// that one has, or to "" if the name is enough. Any folder may be one of Python's environments.
var installed = map[string][]string{
	"node_modules": {""}, "bower_components": {""}, "jspm_packages": {""}, ".pnpm-store": {""}, ".terraform": {""},
	"site-packages": {""}, "Pods": {"Manifest.lock"}, "vendor": {"autoload.php", "modules.txt", "bundle"}, "target": {"CACHEDIR.TAG"},
}

// dependencyFolder returns the outermost folder above a path that holds installed dependencies and is new, or "".
func (s screening) dependencyFolder(ctx context.Context, path string) (outermost string) {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, known := s.folders[dir]; !known {
			signs := slices.Concat(installed[filepath.Base(dir)], []string{"pyvenv.cfg"})
			s.folders[dir] = slices.ContainsFunc(signs, func(sign string) bool { return exists(s.tree.path(dir + "/" + sign)) }) &&
				s.tree.git.Run(ctx, "cat-file", "-e", s.since+":"+dir) != nil && !s.vendored(ctx, dir)
		}
		if s.folders[dir] {
			outermost = dir
		}
	}
	return outermost
}

// vendored reports whether a folder lies in one of dependencies that the repository tracks already.
func (s screening) vendored(ctx context.Context, dir string) bool {
	for dir = filepath.Dir(dir); dir != "."; dir = filepath.Dir(dir) {
		if installed[filepath.Base(dir)] != nil && s.tree.git.Run(ctx, "cat-file", "-e", s.since+":"+dir) == nil {
			return true
		}
	}
	return false
}

func (s screening) size(ctx context.Context, c change, size int64) (string, error) {
	mb := cmp.Or(s.MaxMB, defaultMaxMB)
	limit := int64(mb) * 1e6
	if size <= limit {
		return "", nil
	}
	var before int64
	if c.kind == edited {
		printed, _ := s.tree.git.Output(ctx, "cat-file", "-s", s.since+":"+c.path) // If git cannot tell, the file counts as new.
		_, _ = fmt.Sscan(printed, &before)
	}
	if filter, err := s.filter(ctx, c.path); err != nil || filter == "lfs" || before > limit {
		return "", err
	}
	return fmt.Sprintf("is larger than %d MB; delete it, add it to .gitignore, or track it with Git LFS", mb), nil
}

func (s screening) filter(ctx context.Context, path string) (string, error) {
	fields, err := s.tree.git.Paths(ctx, "check-attr", "-z", "filter", "--", path)
	if err != nil {
		return "", err
	}
	return fields[len(fields)-1], nil
}

func (s screening) copied(_ context.Context, c change, _ int64) (string, error) {
	if len(s.copies) == 0 {
		return "", nil
	}
	if original := s.copies[stateOf(s.tree.path(c.path))]; original != "" {
		return "has the content of " + original + ", which copy has brought and must stay out of git; delete it, or add it to .gitignore", nil
	}
	return "", nil
}

func (s screening) secret(ctx context.Context, c change, _ int64) (string, error) {
	found, err := secretsIn(s.tree.path(c.path), s.Secrets)
	if err != nil || len(found) == 0 {
		return "", err
	}
	if filter, err := s.filter(ctx, c.path); err != nil || strings.HasPrefix(filter, "git-crypt") {
		return "", err
	}
	before, err := fileAt(ctx, s.tree.git, s.since, c.path)
	for _, value := range slices.Sorted(maps.Keys(found)) {
		if err == nil && !strings.Contains(before, value) && !s.isWord(ctx, value) {
			return fmt.Sprintf("holds the value of the secret %s; read it from the environment, or add the file to .gitignore", found[value]), nil
		}
	}
	return "", err
}

// isWord reports whether a secret's value has no digit and is in the project's code already, as the password postgres may be.
func (s screening) isWord(ctx context.Context, value string) bool {
	g, repo := s.tree.git, s.tree.repo
	args := []string{"grep", "--quiet", "--fixed-strings", "-f", "-", s.since, "--", ".", ":(exclude,literal)" + repo.inRepository(".ralph")}
	if filepath.IsLocal(s.Workflow) {
		args = append(args, ":(exclude,literal)"+repo.inRepository(s.Workflow))
	}
	g.Stdin = value + "\n"
	return !strings.ContainsAny(value, "0123456789") && g.Run(ctx, args...) == nil
}

// secretsIn is [secret.Masker.Find] for a file of any size.
func secretsIn(file string, secrets secret.Masker) (map[string]string, error) {
	overlap := secrets.Longest()
	if overlap == 0 {
		return nil, nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	found := map[string]string{}
	for r := bufio.NewReaderSize(f, 64<<10+overlap); ; {
		piece, err := r.Peek(r.Size())
		maps.Copy(found, secrets.Find(piece))
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		_, _ = r.Discard(len(piece) - overlap) // They are in the buffer.
	}
}

func (s screening) markers(ctx context.Context, c change, _ int64) (string, error) {
	if marked, err := hasMarkers(ctx, s.tree.git, c.path, outerMarkers, s.since); !marked {
		return "", err
	}
	return "has conflict markers; resolve the conflict, and remove them", nil
}

// onlyMoved reports whether a file's content is that of one which the work has removed, and so is in the history already.
func (s screening) onlyMoved(ctx context.Context, c change) bool {
	g := s.tree.git
	for _, other := range s.changes {
		if other.kind == removed && !strings.Contains(other.path, "\n") {
			g.Stdin += s.since + ":" + other.path + "\n"
		}
	}
	if g.Stdin == "" {
		return false
	}
	gone, listErr := g.Output(ctx, "cat-file", "--batch-check=%(objectname)")
	id, err := s.tree.git.Output(ctx, "hash-object", "--", c.path)
	return errors.Join(listErr, err) == nil && strings.Contains(gone, id)
}
