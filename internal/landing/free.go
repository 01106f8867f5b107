package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Remains are what a pipeline that is discarded may have left in a repository.
type Remains struct {
	Pipeline, Branch string
	// Ref is where its work is to be kept, under refs/ralph.
	Ref string
	// Last is a commit of its work that is on no branch, or "".
	Last string
	// Produced are its declared files, which are kept even if git ignores them.
	Produced []string
}

// Keep puts a pipeline's branch, and what is uncommitted in its worktree, on its ref. The worktrees of
// single steps get refs beside that. A repeat loses nothing that an earlier call has kept.
func Keep(ctx context.Context, repo *workspace.Repo, r Remains) error {
	name := strings.TrimPrefix(r.Ref, "refs/ralph/")
	tip, err := repo.Git().Commit(ctx, "refs/heads/"+r.Branch)
	for _, commit := range []string{tip, r.Last} {
		if err == nil && commit != "" {
			err = keepUnlessHeld(ctx, repo, name, commit)
		}
	}
	for _, tree := range repo.Trees(r.Pipeline) {
		if err == nil && tree.Exists() && !tree.IsScratch() {
			err = tree.Locked(ctx, func() error { return keepTree(ctx, tree, name, r.Produced) })
		}
	}
	return err
}

func keepTree(ctx context.Context, tree *workspace.Tree, name string, produced []string) error {
	if err := errors.Join(tree.Relink(ctx), tree.AgentGit.Retire(ctx)); err != nil {
		return err
	}
	ignored, err := onlyCopies(ctx, tree, produced)
	if err != nil {
		return err
	}
	commit, err := tree.Files.Save(ctx, "Uncommitted work that was discarded\n", ignored...)
	if err != nil {
		return err
	}
	if _, number, own := strings.Cut(tree.Name, "-"); own {
		name += "-" + number
	}
	return errors.Join(keepUnlessHeld(ctx, tree.Repo(), name, commit), tree.Files.Rescue(ctx))
}

// keepUnlessHeld moves a ref forward to a commit. If the ref has commits which that one lacks, it makes another ref.
func keepUnlessHeld(ctx context.Context, repo *workspace.Repo, name, commit string) error {
	g := repo.Git()
	kept, err := g.Commit(ctx, "refs/ralph/"+name)
	if err != nil {
		return err
	}
	if kept != "" {
		if held, err := g.Contains(ctx, kept, commit); err != nil || held {
			return err
		}
		if ahead, _ := g.Contains(ctx, commit, kept); !ahead { // If git cannot tell, both are kept.
			name += fmt.Sprintf("-%.12s", commit)
		}
	}
	_, err = repo.Keep(ctx, name, commit)
	return err
}

// onlyCopies returns the declared files in a worktree that git ignores, less the reports, of which the state folder has copies.
func onlyCopies(ctx context.Context, tree *workspace.Tree, produced []string) ([]string, error) {
	return tree.Files.Ignored(ctx, slices.DeleteFunc(slices.Clone(produced), func(path string) bool { return workspace.Within(path, workspace.ReportsFolder) }))
}

// Irreplaceable says what a worktree holds the only copy of, beside its commits, or returns "".
// Produced are the pipeline's declared files. With an error, it says what it could see nonetheless.
func Irreplaceable(ctx context.Context, tree *workspace.Tree, produced []string) (why string, _ error) {
	dirty, repositories := tree.Files.Dirty(ctx), tree.Files.UnseenRepositories(ctx)
	ignored, ignoredErr := onlyCopies(ctx, tree, produced)
	unpushed, unpushedErr := tree.Submodules.Unpushed(ctx)
	switch {
	case dirty:
		why = "it holds uncommitted work"
	case len(repositories) > 0:
		why = "it holds a repository that a step made: " + text.Head(text.List(repositories), 200)
	case len(ignored) > 0:
		why = "it holds what a step produced and git ignores: " + text.Head(text.List(ignored), 200)
	case len(unpushed) > 0:
		why = "it holds commits of submodules that are not pushed: " + text.Head(text.List(unpushed), 200)
	}
	return why, errors.Join(ignoredErr, unpushedErr)
}

// Free removes a merged pipeline's worktree, and copies its reports to a folder first. If the worktree holds
// the only copy of anything it stays, and Free says why. Produced are the pipeline's declared files.
func Free(ctx context.Context, tree *workspace.Tree, reports string, produced []string) (stays string, err error) {
	err = tree.Locked(ctx, func() error {
		if !tree.Exists() {
			return tree.Remove(ctx)
		}
		why, err := Irreplaceable(ctx, tree, produced)
		if err != nil {
			return err
		}
		if stays = why; stays != "" {
			return nil
		}
		if err := tree.Files.CopyReports(reports); err != nil {
			return err
		}
		return tree.Remove(ctx)
	})
	return stays, err
}
