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
	return r.git.Output(ctx, append(r.Identity(ctx), "commit-tree", "-m", "Start from nothing", nothing)...)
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

// Rebuild replaces the tree by one at the commit head, with the files of the
// commit work. The caller holds its lock.
func (t *Tree) Rebuild(ctx context.Context, head, work string) error {
	if err := t.remove(ctx); err != nil {
		return err
	}
	if t.Branch != "" {
		t.RemoveStaleLocks()
		if err := t.repo.git.Run(ctx, "update-ref", "refs/heads/"+t.Branch, head); err != nil {
			return err
		}
	}
	if err := t.Make(ctx, head); err != nil || work == head {
		return err
	}
	for _, args := range [][]string{{"read-tree", "--reset", "-u", work}, {"reset", "--quiet"}} {
		if err := t.git.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// Note returns what [Tree.SetNote] has kept under a name, or "". It goes with the tree.
func (t *Tree) Note(name string) string {
	content, _ := os.ReadFile(t.admin(name))
	return string(content)
}

// SetNote keeps a fact about the tree outside its files.
func (t *Tree) SetNote(name, content string) error {
	return store.WriteFile(t.admin(name), []byte(content))
}
