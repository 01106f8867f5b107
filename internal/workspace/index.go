package workspace

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// These start the names of a tree's own indexes, and of the latest draft of one, in git's folder for the tree.
const (
	indexPrefix  = "ralph-index-"
	latestPrefix = "ralph-latest-"
)

// ownIndex is the factory's index of a worktree, which no step's git reads or writes. There is
// a file for each of git's trees that is needed, named by the tree's id. So its entries never
// change, and all that it remembers is which files were last seen to match them.
type ownIndex struct{ tree *Tree }

// exactly returns options, and then args. With these options git skips no file, and keeps an index in one piece.
func exactly(args ...string) []string {
	return append([]string{
		"-c", "core.ignoreStat=false", "-c", "core.trustCtime=true", "-c", "core.checkStat=default",
		"-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c", "status.showUntrackedFiles=all",
	}, args...)
}

func (x ownIndex) file(content string) string { return x.tree.admin(indexPrefix + content) }

// files returns the indexes whose names have a prefix.
func (x ownIndex) files(prefix string) (files []string) {
	entries, _ := os.ReadDir(x.tree.admin("")) // Git will say so if the folder is gone.
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) && filepath.Ext(e.Name()) == "" {
			files = append(files, x.tree.admin(e.Name()))
		}
	}
	return files
}

// seed starts from git's index of a tree that has just been checked out, which spares reading every file.
func (x ownIndex) seed(ctx context.Context) error {
	content, err := x.tree.git.Output(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return err
	}
	return copyIndex(x.tree.indexFile(), x.file(content))
}

// unstage makes git's index that of HEAD.
func (x ownIndex) unstage(ctx context.Context) error {
	content, err := x.tree.git.Output(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return err
	}
	own, err := x.of(ctx, content)
	if err != nil || isCopy(x.tree.indexFile(), own.Index) {
		return err
	}
	return copyIndex(own.Index, x.tree.indexFile())
}

// of returns git in the worktree, with the index of one of git's trees.
func (x ownIndex) of(ctx context.Context, content string) (git.Git, error) {
	g := x.tree.git
	g.Index, g.Refresh = x.file(content), true
	if info, err := os.Stat(g.Index); err == nil {
		// Git trusts no file of the second in which it writes an index, so writing it again at once would gain nothing.
		g.Refresh = time.Since(info.ModTime()).Abs() > time.Second
		return g, nil
	}
	var earlier string
	if files := x.files(indexPrefix); len(files) > 0 {
		earlier = files[0]
	}
	return g, x.draft(earlier, func(draft git.Git) error {
		if err := draft.Run(ctx, exactly("read-tree", "--reset", content)...); err != nil {
			return err
		}
		return os.Rename(draft.Index, g.Index)
	})
}

// draft calls do with git on a passing copy of an index, or on an empty index if from is "".
func (x ownIndex) draft(from string, do func(git.Git) error) error {
	g := x.tree.git
	g.Index = x.tree.admin("ralph-draft-" + rand.Text())
	defer os.Remove(g.Index) //nolint:errcheck // It goes with the tree at the latest.
	if from != "" {
		if err := copyIndex(from, g.Index); err != nil {
			return err
		}
	}
	return do(g)
}

// redraft is draft for work that may be asked for twice, as a snapshot and then a commit are. If the latest call had the
// same purpose, do is given its result to go over again, and git then writes nothing unless a file has changed.
func (x ownIndex) redraft(from, purpose string, do func(git.Git) error) error {
	latest := x.tree.admin(latestPrefix + purpose)
	return x.draft("", func(g git.Git) error {
		if os.Rename(latest, g.Index) != nil {
			if err := copyIndex(from, g.Index); err != nil {
				return err
			}
		}
		for _, file := range x.files(latestPrefix) {
			_ = os.Remove(file) // Left, it only takes room.
		}
		if err := do(g); err != nil {
			return err
		}
		_ = os.Rename(g.Index, latest) // Do may have taken it.
		return nil
	})
}

// keepOnly removes the indexes of all other trees. The caller holds the worktree's lock.
func (x ownIndex) keepOnly(contents ...string) {
	for _, file := range x.files(indexPrefix) {
		if !slices.ContainsFunc(contents, func(content string) bool { return x.file(content) == file }) {
			_ = os.Remove(file) // Left, it only takes room.
		}
	}
}

// copyIndex keeps the file's time. With a later one, a file that was changed in the second of the
// index's last write would pass for unchanged.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	draft := to + "." + rand.Text()
	defer os.Remove(draft) //nolint:errcheck // It is there only after another error.
	if err := copyContent(from, draft, info.Mode()); err != nil {
		return err
	}
	if err := os.Chtimes(draft, info.ModTime(), info.ModTime()); err != nil {
		return err
	}
	return os.Rename(draft, to)
}

// isCopy reports whether an index is as [copyIndex] has made it from another.
func isCopy(index, of string) bool {
	a, errA := os.Stat(index)
	b, errB := os.Stat(of)
	return errA == nil && errB == nil && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
