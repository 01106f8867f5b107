package operator

import (
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// TakePushed readies the branch of a pipeline that is to go on from head, the last commit of its pull request. Commits
// that are only here stay on the branch, and the landing merges the two. It refuses a branch that the user is on.
func TakePushed(ctx context.Context, s *site.Site, p *fold.Pipeline, head string) error {
	repo, err := atHome(ctx, s, p)
	if err == nil {
		err = checkNotCheckedOut(ctx, repo, p)
	}
	if err == nil {
		err = repo.Receive(ctx, p.Branch(), head)
	}
	if err == nil {
		err = yieldToRewrite(ctx, repo, p, head)
	}
	if err != nil {
		return err
	}
	return Reconcile(ctx, s)
}

// yieldToRewrite moves a branch to head if someone has forced that over all of its commits, as a rebase does. They are kept on a ref.
func yieldToRewrite(ctx context.Context, repo *workspace.Repo, p *fold.Pipeline, head string) error {
	tip, err := repo.Git().Commit(ctx, "refs/heads/"+p.Branch())
	if err != nil || tip == head || tip != p.Pull.Pushed {
		return err
	}
	if _, err := repo.Keep(ctx, fmt.Sprintf("%s/replaced/%.12s", p.ID, tip), tip); err != nil {
		return err
	}
	if tree := repo.Tree(p.ID, p.Branch()); tree.Exists() { // It would take the branch forward again, to where it was left.
		err = tree.Locked(ctx, func() error { return tree.Git().Run(ctx, "reset", "--quiet", "--keep", head) })
	}
	if err != nil {
		return err
	}
	return repo.Git().Run(ctx, "update-ref", "refs/heads/"+p.Branch(), head, tip)
}
