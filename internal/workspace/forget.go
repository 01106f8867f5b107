package workspace

import (
	"context"
	"strings"
)

// TreeNames returns the names that the repository's worktrees may have.
func (r *Repo) TreeNames() []string { return r.places.names() }

// Forget removes a pipeline's worktrees, whatever they hold, and then its branch. What is cut short can be done again.
func (r *Repo) Forget(ctx context.Context, pipeline, branch string) error {
	for _, name := range r.places.names() {
		if !strings.HasPrefix(name+"-", pipeline+"-") {
			continue
		}
		if err := r.Tree(name, "").Remove(ctx); err != nil {
			return err
		}
	}
	r.Tree(pipeline, branch).RemoveStaleLocks()
	return r.git.Run(ctx, "update-ref", "-d", "refs/heads/"+branch)
}
