package workspace

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Mirror returns a repository at dir that only holds what is sent to it, and
// makes it if need be. Its project is the folder prefix.
func Mirror(ctx context.Context, dir, prefix string, env []string) (*Repo, error) {
	root := filepath.Join(dir, prefix)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	r := &Repo{Root: root, Prefix: prefix, common: filepath.Join(dir, ".git"), git: git.Git{Dir: root, Env: env}}
	r.checkoutAdmin, r.places = r.common, places{repo: r, configured: InsideFolder}
	made := filepath.Join(r.common, "ralph-mirror")
	if exists(made) {
		return r, nil
	}
	return r, r.locked(ctx, listLock, func(g git.Git) error {
		if exists(made) {
			return nil
		}
		g.Dir, g.Top = dir, true
		if err := g.Run(ctx, "init", "--quiet", "--template="); err != nil {
			return err
		}
		return store.WriteFile(made, nil)
	})
}

// EmptyCommit returns a commit with no files and no parent.
func (r *Repo) EmptyCommit(ctx context.Context) (string, error) {
	nothing, err := r.git.Output(ctx, "mktree")
	if err != nil {
		return "", err
	}
	return r.commitTree(ctx, nothing, "Start from nothing\n")
}

// Has reports whether the repository holds a commit.
func (r *Repo) Has(ctx context.Context, name string) (bool, error) {
	commit, err := r.git.Commit(ctx, name)
	return commit != "", err
}

// Bundle writes a file with a commit and its history, less the history of base unless
// base is "". The refs that [Repo.Keep] has made under the name kept go along.
func (r *Repo) Bundle(ctx context.Context, file, commit, base, kept string) error {
	// A bundle can only name what has a ref.
	ref, err := r.Keep(ctx, "sending/"+rand.Text(), commit)
	if err != nil {
		return err
	}
	defer r.git.Run(context.WithoutCancel(ctx), "update-ref", "-d", ref) //nolint:errcheck // Left, it does no harm.
	args := []string{"bundle", "create", "--quiet", file, ref}
	if kept != "" {
		args = append(args, "--glob=refs/ralph/"+kept+"/*")
	}
	if base != "" {
		args = append(args, "^"+base)
	}
	return r.git.Run(ctx, args...)
}

// Unbundle takes in a file's commits, and its kept refs.
func (r *Repo) Unbundle(ctx context.Context, file string) error {
	heads, err := r.git.Output(ctx, "bundle", "unbundle", file)
	for line := range strings.Lines(heads) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name, ours := strings.CutPrefix(ref, "refs/ralph/"); ours && err == nil && !strings.HasPrefix(name, "sending/") {
			_, err = r.Keep(ctx, name, commit)
		}
	}
	return err
}

// Receive moves a branch forward to a commit, or makes it there. One that holds
// commits of its own, or is checked out, is left alone.
func (r *Repo) Receive(ctx context.Context, name, commit string) error {
	return r.locked(ctx, listLock, func(g git.Git) error {
		now, err := g.Commit(ctx, "refs/heads/"+name)
		if err != nil || now == commit {
			return err
		}
		if now != "" {
			if behind, err := g.Contains(ctx, commit, now); !behind {
				return err
			}
		}
		return g.Run(ctx, "branch", "--force", "--no-track", name, commit)
	})
}

// CommitOf returns the commit that a name stands for or, for one of git's trees, a new commit of that tree on top of parent.
func (r *Repo) CommitOf(ctx context.Context, name, parent string) (string, error) {
	if kind, err := r.git.Output(ctx, "cat-file", "-t", name); err != nil || kind != "tree" {
		return name, err
	}
	return r.commitTree(ctx, name, "The files of a workspace\n", "-p", parent)
}
