package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// This file reads what an agent has done in its repository, and mends what that has done to the files.

// Commits is what an agent's own commits give to the one that the factory makes of them.
type Commits struct {
	// Subjects is a list of their subjects.
	Subjects string
	// Merged are the user's commits that the agent has merged.
	Merged []string
}

// head returns the agent's HEAD, or "" if it has none or has not moved it from the tree's.
func (a AgentGit) head(ctx context.Context) (string, error) {
	if !a.madeSafe() {
		return "", nil
	}
	own, _ := a.git().Commit(ctx, "HEAD") // A HEAD that cannot be read says nothing about the files.
	if own == a.loan().Base {
		return "", nil
	}
	if head, err := a.tree.Head(ctx); err != nil || a.loan().Base != head {
		return "", err
	}
	return own, ctx.Err()
}

// Commits returns what the agent has committed since the tree's HEAD.
func (a AgentGit) Commits(ctx context.Context) (c Commits, _ error) {
	head, err := a.head(ctx)
	if head == "" {
		return c, err
	}
	l, g := a.loan(), a.git()
	g.Stdin = "^" + strings.Join(l.Tips, "\n^") + "\n"
	log, err := g.Output(ctx, "log", "--reverse", "--first-parent", "--no-show-signature", "--format=%P%x09%s", head, "--stdin")
	var subjects []string
	for line := range strings.Lines(log) {
		parents, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		subjects = append(subjects, "- "+subject)
		for i, parent := range strings.Fields(parents) {
			if i > 0 && slices.Contains(l.Tips, parent) && !slices.Contains(c.Merged, parent) {
				c.Merged = append(c.Merged, parent)
			}
		}
	}
	c.Subjects = strings.Join(subjects, "\n")
	return c, err
}

// Dropped is the work of earlier steps that an agent has taken out of the files, by moving to a commit without it.
type Dropped struct {
	// Saved is a commit of the files as the agent left them.
	Saved string
	// Conflicts are the paths, from the project's root, where that work and the agent's cannot both stay.
	Conflicts []string
}

// PutBack merges the tree's HEAD into the files if the agent has left that commit's history, as
// `git checkout main` does. It returns nil if no work was missing. The caller holds the tree's lock.
func (a AgentGit) PutBack(ctx context.Context) (*Dropped, error) {
	t := a.tree
	if err := a.widen(ctx); err != nil {
		return nil, err
	}
	fork, err := a.fork(ctx)
	if fork == "" {
		return nil, err
	}
	content, err := t.Files.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	dropped := &Dropped{}
	dropped.Saved, err = t.repo.commitTree(ctx, content, "The files as an agent left them", "-p", fork)
	if err != nil {
		return nil, err
	}
	t.Files.forget()
	var merged string
	err = t.Files.index().draft("", func(g git.Git) error {
		if err := g.Run(ctx, "read-tree", content); err != nil {
			return err
		}
		_ = g.Run(ctx, "update-index", "-q", "--refresh") // The merge says which file is in its way.
		refusal := g.Run(ctx, "merge-recursive", fork, "--", dropped.Saved, a.loan().Base)
		if refusal == nil {
			merged, err = g.Output(ctx, "write-tree")
			return err
		}
		dropped.Conflicts, err = t.Merges.unmerged(ctx, g)
		if err == nil && len(dropped.Conflicts) == 0 {
			return refusal
		}
		return err
	})
	if err != nil || merged == content {
		return nil, err
	}
	return dropped, nil
}

// widen writes the files again that a sparse checkout of the agent's own has removed, lest they pass for deleted.
func (a AgentGit) widen(ctx context.Context) error {
	t, g := a.tree, a.git()
	if !exists(a.path(sparsePatterns)) || stateOf(a.path(sparsePatterns)) == stateOf(t.admin(sparsePatterns)) || !a.usable(ctx) {
		return nil
	}
	entries, err := g.Paths(ctx, "ls-files", "-z", "-t")
	var missing []string
	for _, entry := range entries {
		if path, skipped := strings.CutPrefix(entry, "S "); skipped && !exists(t.path(path)) {
			missing = append(missing, path)
		}
	}
	if err != nil || len(missing) == 0 {
		return err
	}
	t.Files.forget()
	if err := g.With(missing).Run(ctx, "update-index", "--no-skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	return g.With(missing).Run(ctx, "checkout-index", "-z", "--stdin")
}
