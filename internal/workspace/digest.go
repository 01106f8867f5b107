// Package workspace keeps the files that pipelines work on: it makes their git
// worktrees, tells what has changed, and commits and merges that.
//
// Three rules keep work from being lost. The files are the truth: [Files] reads them with an
// index that no step touches. An agent's git is its own: [AgentGit] stands in for the real
// repository while it works. And a worktree lies outside the user's checkout.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// readBudget bounds the bytes read for one digest. Files past it are judged by
// size and time.
const readBudget = 64 << 20

// Digest returns a value that differs if the content of the workspace at root
// does. In a git project that is HEAD's tree and every file that differs from
// it, leaving out what git ignores; elsewhere it is every file.
//
// The factory's own files do not count: those under stateDir, and any that
// this process's output is redirected to.
func Digest(ctx context.Context, root, stateDir string) string {
	d := digester{ctx: ctx, sum: sha256.New(), stateDir: stateDir, budget: readBudget}
	for _, f := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := f.Stat(); err == nil {
			d.own = append(d.own, info)
		}
	}
	if !d.repository(root) {
		d.walk(root)
	}
	return hex.EncodeToString(d.sum.Sum(nil))
}

// Digest is the function of that name for a worktree. It returns "" if git cannot tell.
func (f *Files) Digest(ctx context.Context) string {
	s, err := f.scan(ctx)
	if err != nil {
		return ""
	}
	d := digester{ctx: ctx, sum: sha256.New(), budget: readBudget}
	fmt.Fprintln(d.sum, s.content)
	for _, path := range slices.Sorted(slices.Values(pathsOf(slices.Concat(s.work, s.rest)))) {
		d.walk(f.tree.path(path))
	}
	return hex.EncodeToString(d.sum.Sum(nil))
}

type digester struct {
	ctx      context.Context
	sum      hash.Hash
	stateDir string
	own      []fs.FileInfo
	budget   int64
}

// repository adds what git knows of root, and reports whether git could tell.
func (d *digester) repository(root string) bool {
	g := git.Git{Dir: root}
	top, err := g.Output(d.ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return false
	}
	if ignored, err := g.Test(d.ctx, "check-ignore", "--quiet", "."); err != nil || ignored {
		return false // The project may lie in an ignored corner of some other repository.
	}
	status, err := g.Output(d.ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", ".")
	if err != nil {
		return false
	}
	tree, err := g.Lookup(d.ctx, "rev-parse", "--verify", "--quiet", "HEAD^{tree}") // A new repository has none.
	if err != nil {
		return false
	}
	fmt.Fprintln(d.sum, tree)

	var paths []string
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) > len("XY ") {
			paths = append(paths, filepath.Join(top, entry[len("XY "):]))
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		d.walk(path)
	}
	return true
}

func (d *digester) walk(from string) {
	_ = filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			fmt.Fprintf(d.sum, "%q is gone\n", path)
		case entry.IsDir() && (entry.Name() == ".git" || path == d.stateDir || strings.HasSuffix(path, "/"+InsideFolder) && path != from):
			return fs.SkipDir
		case !entry.IsDir():
			d.file(path)
		}
		return d.ctx.Err() // The caller sees for itself that the context has ended.
	})
}

func (d *digester) file(path string) {
	info, err := os.Lstat(path)
	if err != nil || slices.ContainsFunc(d.own, func(own fs.FileInfo) bool { return os.SameFile(own, info) }) {
		return
	}
	target, _ := os.Readlink(path)
	fmt.Fprintf(d.sum, "%q %v %d %q\n", path, info.Mode(), info.Size(), target)
	if !info.Mode().IsRegular() {
		return
	}
	if info.Size() <= d.budget {
		if f, err := os.Open(path); err == nil {
			defer f.Close()
			n, _ := io.CopyN(d.sum, f, info.Size()) // A short read gives a digest of its own.
			d.budget -= n
			return
		}
	}
	fmt.Fprintln(d.sum, info.ModTime().UnixNano())
}
