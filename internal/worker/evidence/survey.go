package evidence

import (
	"context"
	"errors"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/notes"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

func survey(ctx context.Context, w *gitflow.Workspace, commit string, globs []string) (workspace.Survey, error) {
	if files := w.Files(); files != nil {
		return files.Survey(ctx, commit, globs)
	}
	return workspace.TakeSurvey(ctx, w.Root(), w.Shell.Host.Env, commit, globs)
}

// beginSurvey returns the state of the protected files that an attempt is held to, and notes it.
// After a job that was killed this is the state before that job, which must not get away with anything.
func beginSurvey(ctx context.Context, w *gitflow.Workspace, globs []string) (before workspace.Survey, err error) {
	open := false
	if w.Job.Mode != beads.Resolve { // A resolver starts afresh in a scratch worktree.
		before, open, err = openSurvey(ctx, w, globs)
	}
	if err == nil && !open {
		before, err = survey(ctx, w, "HEAD", globs)
	}
	if err != nil {
		return before, err
	}
	return before, w.Notes.OpenSurvey(w.Job.First, before)
}

// openSurvey returns the state of the protected files before an agent whose changes nothing has checked, if there was one.
func openSurvey(ctx context.Context, w *gitflow.Workspace, globs []string) (before workspace.Survey, open bool, err error) {
	before, state := w.Notes.Survey(w.Job.First)
	if state == notes.NoSurvey && w.Job.Unjudged {
		before, err = rebuildSurvey(ctx, w, globs)
		return before, true, err
	}
	return before, state == notes.SurveyOpen, nil
}

// rebuildSurvey stands in for the survey of a killed job, and holds all that may be that job's doing
// against it: in a worktree what differs from the step's start, and elsewhere what was written since then.
func rebuildSurvey(ctx context.Context, w *gitflow.Workspace, globs []string) (workspace.Survey, error) {
	if w.Tree == nil {
		now, surveyErr := survey(ctx, w, "HEAD", globs)
		touched, err := workspace.TouchedSince(ctx, w.Root(), w.Shell.Host.Env, w.Job.Since.Add(-ClockLag), globs)
		for _, path := range touched {
			now.Files[path] = workspace.UnknownState
		}
		return now, errors.Join(surveyErr, err)
	}
	base, err := w.Tree.History.Settled(ctx, w.Start)
	if err != nil {
		return workspace.Survey{}, err
	}
	now, surveyErr := survey(ctx, w, base, globs)
	changed, err := w.Tree.Files.Changed(ctx, base) // It leaves out what copy and setup have left.
	for _, path := range changed {
		delete(now.Files, path)
	}
	return now, errors.Join(surveyErr, err)
}
