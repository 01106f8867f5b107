package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Snapshot returns git's id for the tree's content, work included, and any ignored files that
// are named from the project's root. A nested repository counts as its files. It changes nothing.
func (f *Files) Snapshot(ctx context.Context, ignored ...string) (string, error) {
	s, err := f.scan(ctx)
	if err != nil {
		return "", err
	}
	work, err := f.opened(ctx, s.work)
	if err != nil {
		return "", err
	}
	for _, path := range ignored {
		work = append(work, change{added, f.tree.repo.inRepository(path)})
	}
	return f.write(ctx, s, work, nil)
}

// write returns the id of HEAD's tree with some changes. Then, if set, is given that id and an index of it.
func (f *Files) write(ctx context.Context, s *scan, changes []change, then func(content, index string) error) (content string, err error) {
	if len(changes) == 0 && then == nil {
		return s.content, nil
	}
	var gone, there, pins []string
	for _, c := range changes {
		switch {
		case c.kind == removed:
			gone = append(gone, c.path)
		case c.kind == pinned:
			pins = append(pins, gitlinkMode+" "+s.pins[c.path]+"\t"+c.path)
		case c.kind != submodule || exists(f.tree.path(c.path+"/.git")):
			there = append(there, c.path)
		}
	}
	err = f.index().redraft(s.git.Index, f.purpose(s, changes), func(g git.Git) error {
		for _, update := range []struct{ entries, options []string }{
			{gone, []string{"--force-remove", "--stdin"}},
			{there, []string{"--add", "--remove", "--replace", "--stdin"}},
			{pins, []string{"--index-info"}},
		} {
			if len(update.entries) == 0 {
				continue
			}
			if err := g.With(update.entries).Run(ctx, append(exactly("update-index", "-z"), update.options...)...); err != nil {
				return err
			}
		}
		content, err = g.Output(ctx, exactly("write-tree")...)
		if err != nil || then == nil {
			return err
		}
		return then(content, g.Index)
	})
	return content, err
}

// purpose differs if what write makes of the changes may. One file, such as .gitattributes, can decide how another is stored.
func (f *Files) purpose(s *scan, changes []change) string {
	sum := sha256.New()
	fmt.Fprintln(sum, s.content, s.pins)
	for _, c := range changes {
		fmt.Fprintf(sum, "%d %q %d\n", c.kind, c.path, changeTime(f.tree.path(c.path)).UnixNano())
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// opened puts the files of each nested repository in its place, since git would leave them out.
func (f *Files) opened(ctx context.Context, changes []change) (all []change, _ error) {
	for _, c := range changes {
		if c.kind != nested {
			all = append(all, c)
			continue
		}
		g := f.tree.git
		g.Dir, g.Index = f.tree.path(c.path), f.tree.admin("ralph-no-index")
		files, err := g.Paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		inner := make([]change, len(files))
		for i, file := range files {
			inner[i] = change{added, filepath.Join(c.path, file)}
			if file[len(file)-1] == '/' {
				inner[i].kind = nested
			}
		}
		inner, err = f.opened(ctx, inner)
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	return all, nil
}

// Stage makes git's index hold exactly HEAD and the work, and returns the id of that content and whether there
// is anything to commit. It refuses work that a commit would not hold. The caller holds the tree's lock.
func (f *Files) Stage(ctx context.Context) (content string, staged bool, err error) {
	s, err := f.scan(ctx)
	if err != nil {
		return "", false, err
	}
	for _, c := range s.work {
		switch c.kind {
		case submodule:
			err = errors.Join(err, f.tree.Submodules.check(ctx, c.path))
		case pinned:
			err = errors.Join(err, f.tree.Submodules.checkPushed(ctx, c.path, s.pins[c.path]))
		case nested:
			err = errors.Join(err, fmt.Errorf("%s/ is a git repository of its own, so its files cannot be committed; remove its .git, or have git ignore it", c.path))
		}
	}
	if !isCopy(f.tree.indexFile(), s.git.Index) { // The factory's own index holds no conflict.
		err = errors.Join(err, f.tree.Merges.checkUnmarked(ctx))
	}
	if err != nil {
		return "", false, err
	}
	defer f.forget()
	f.staged = s
	f.outwaitBackdated(s.work)
	content, err = f.write(ctx, s, s.work, func(content, index string) error {
		if err := copyIndex(index, f.tree.indexFile()); err != nil {
			return err
		}
		f.index().keepOnly(s.content)
		return os.Rename(index, f.index().file(content))
	})
	if err == nil && len(s.pins) > 0 {
		err = f.tree.Submodules.follow(ctx, slices.Collect(maps.Keys(s.pins)))
	}
	return content, content != s.content || f.tree.Merges.UnderWay(), err
}

// outwaitBackdated lets the second end in which a file with an older time of writing has changed, as one from an archive has. Git
// compares whole seconds, and doubts only files that say they are new. So it would miss another such change of the same size.
func (f *Files) outwaitBackdated(changes []change) {
	var wait time.Duration
	for _, c := range changes {
		path := f.tree.path(c.path)
		if info, err := os.Lstat(path); err == nil {
			if second := changeTime(path).Truncate(time.Second); info.ModTime().Before(second) {
				wait = max(wait, time.Until(second.Add(time.Second+ClockLag)))
			}
		}
	}
	time.Sleep(min(wait, time.Second+ClockLag))
}

// Save returns an unsigned commit of the tree as it is, which is HEAD if nothing has changed. No ref is moved.
func (f *Files) Save(ctx context.Context, message string, ignored ...string) (string, error) {
	content, err := f.Snapshot(ctx, ignored...)
	if err != nil {
		return "", err
	}
	if content == f.last.content {
		return f.last.head, nil
	}
	return f.tree.repo.commitTree(ctx, content, message, "-p", f.last.head)
}

// Diff runs a git diff, whose arguments end with a commit, against the tree's content. Where
// that content cannot be stored, as on a full disk, the new files are only named.
func (f *Files) Diff(ctx context.Context, args ...string) (string, error) {
	content, err := f.Snapshot(ctx)
	if err == nil {
		return f.tree.git.Output(ctx, append(args, content, "--")...)
	}
	if f.last == nil {
		return "", err
	}
	diff, err := f.last.git.Output(ctx, append(args, "--")...)
	for _, c := range f.last.work {
		if c.kind == added || c.kind == nested {
			diff += "\nnew: " + c.path
		}
	}
	return strings.TrimPrefix(diff, "\n"), err
}
