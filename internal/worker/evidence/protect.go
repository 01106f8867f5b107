package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

// lessonFiles may be changed by the operator while an agent works in a shared workspace.
const lessonFiles = ".ralph/**/*.md"

// protect checks that the attempt left protected files alone, and that a unit kept to its directories.
func protect(_ context.Context, c Claim) Judgement { return Judgement{Failure: c.Attempt.Offence} }

// protectAfterKill tells an operator who says done what a killed job's guard would have
// found. The changes may be the operator's own, so it tells only once, and undoes nothing.
func protectAfterKill(ctx context.Context, c Claim) Judgement {
	w := c.Workspace
	changed, err := changedUnguarded(ctx, w)
	if err != nil || len(changed) == 0 {
		return Judgement{Failure: w.Shell.FailAs(escalation.Error, err)}
	}
	return Judgement{Failure: w.Shell.FailAs(escalation.AgentBug, errors.Join(fmt.Errorf(
		"its agent was interrupted, and files that it may not change have changed: %s; restore them, or say done again to accept them",
		launch.Quote(changed),
	), w.Notes.CloseSurvey(w.Job.First)))}
}

// changedUnguarded returns the files that a killed agent may have changed, and should not have.
func changedUnguarded(ctx context.Context, w *gitflow.Workspace) ([]string, error) {
	if w.Job.Agent == nil {
		return nil, nil
	}
	globs, _ := protected(w)
	before, open, err := openSurvey(ctx, w, globs)
	if err != nil || !open {
		return nil, err
	}
	after, surveyErr := survey(ctx, w, before.Commit, globs)
	outside, err := strays(ctx, w)
	return slices.Compact(slices.Sorted(slices.Values(append(after.Since(before), outside...)))), errors.Join(surveyErr, err)
}

// protected returns the globs of what the job's agent may not change, and what to call those files.
func protected(w *gitflow.Workspace) (globs []string, kind string) {
	globs = slices.Clone(w.Job.Protect)
	switch report, gated := product.Gate(w.Job); {
	case w.Tree == nil:
		return append(globs, "!"+lessonFiles), "protected"
	case launch.Permissions(w.Job.Step, *w.Job.Agent) != agents.ReadOnly:
		return globs, "protected"
	case gated:
		return []string{"**", "!" + report.Glob()}, "read-only"
	default:
		return []string{"**"}, "read-only"
	}
}

// guard returns a function that finds out what the job's process has changed
// and should not have. In a worktree that function undoes the changes, and keeps them on a ref.
func guard(ctx context.Context, w *gitflow.Workspace) (offence func() *escalation.Failure, _ error) {
	if w.Job.Agent == nil {
		return func() *escalation.Failure {
			ctx, cancel := git.Linger(ctx)
			defer cancel()
			return strayed(ctx, w)
		}, nil
	}
	globs, kind := protected(w)
	before, err := beginSurvey(ctx, w, globs)
	if err != nil {
		return nil, err
	}
	return func() *escalation.Failure {
		ctx, cancel := git.Linger(ctx)
		defer cancel()
		after, err := survey(ctx, w, before.Commit, globs)
		if err != nil {
			return w.Shell.Fail(ctx, err)
		}
		// Left open, the survey only makes the next job stricter.
		defer func() {
			w.Shell.WarnIf(w.Notes.CloseSurvey(w.Job.First), "could not note that the protected files were checked")
		}()
		changed := after.Since(before)
		if len(changed) == 0 {
			return strayed(ctx, w)
		}
		if tidyAfterReview(ctx, w, changed, before.Commit) {
			return nil
		}
		who := "the agent"
		if w.Tree == nil {
			who = "the agent, or someone else in the project's folder during its attempt,"
		}
		return undo(ctx, w, who+" changed "+kind+" files", changed, before.Commit)
	}, nil
}

// undo returns the failure for changes to paths, which in a worktree it puts back as they were in a commit.
func undo(ctx context.Context, w *gitflow.Workspace, offence string, paths []string, commit string) *escalation.Failure {
	failure := w.Shell.FailAs(escalation.AgentBug, errors.New(offence+": "+launch.Quote(paths)))
	if w.Tree == nil || w.Job.Mode == beads.Resolve {
		return failure
	}
	if ref, err := gitflow.Undo(ctx, w, commit, paths); err != nil {
		failure.Error += "\nThat could not be undone: " + err.Error()
	} else {
		failure.Error += "\nThat has been undone. The attempt's work, as it left it, is on " + ref
	}
	return failure
}
