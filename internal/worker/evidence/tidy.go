package evidence

import (
	"context"
	"path"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// tidyAfterReview removes what a read-only reviewer has left, if that is only new files such as
// a coverage report, and reports whether it has. Its verdict is then still about the work as it is.
func tidyAfterReview(ctx context.Context, w *gitflow.Workspace, changed []string, commit string) bool {
	job := w.Job
	if w.Tree == nil || job.Step.Gate == nil || job.Mode != beads.Work || launch.Permissions(job.Step, *job.Agent) != agents.ReadOnly {
		return false
	}
	args := []string{"--literal-pathspecs", "ls-tree", "-r", "--name-only", commit, "--"}
	for _, file := range changed {
		args = append(args, path.Join(job.Place.Prefix, file))
	}
	existed, err := w.Tree.Git().Output(ctx, args...)
	if err != nil || existed != "" {
		return false
	}
	ref, err := gitflow.Undo(ctx, w, commit, changed)
	if err == nil {
		w.Shell.Announce("the reviewer left " + launch.Quote(changed) + "; that has been undone, and is kept on " + ref)
	}
	return err == nil
}
