package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// lessonFiles may be changed by the operator while an agent works in a shared workspace.
const lessonFiles = ".ralph/**/*.md"

// protected returns the globs of what the job's agent may not change, and what to call them.
func (a *attempt) protected() (globs []string, kind string) {
	globs = slices.Clone(a.job.Protect)
	switch {
	case a.tree == nil:
		return append(globs, "!"+lessonFiles), "protected"
	case Permissions(a.job.Step, *a.job.Agent) != agents.ReadOnly:
		return globs, "protected"
	case a.gate != nil:
		return []string{"**", "!" + a.gate.Glob()}, "read-only"
	default:
		return []string{"**"}, "read-only"
	}
}

// guard returns a function that finds out what the job's process has changed
// and should not have. In a worktree it undoes that, and keeps it on a ref.
func (a *attempt) guard(ctx context.Context) (check func() *escalation.Failure, _ error) {
	ctx = context.WithoutCancel(ctx)
	if a.job.Agent == nil {
		return func() *escalation.Failure { return a.strayed(ctx) }, nil
	}
	globs, kind := a.protected()
	// A job whose factory was killed has left its survey, and must not get away with anything.
	note := a.surveyNote()
	before, left := a.leftSurvey()
	if !left || a.job.Mode == beads.Resolve {
		var err error
		if before, err = workspace.TakeSurvey(ctx, a.root, a.Env, "HEAD", globs); err != nil {
			return nil, err
		}
		data, _ := json.Marshal(before) // It holds only text.
		a.warnIf(store.WriteFile(note, data), "could not note the state of the protected files")
	}
	return func() *escalation.Failure {
		after, err := workspace.TakeSurvey(ctx, a.root, a.Env, before.Commit, globs)
		if err != nil {
			return a.failure(escalation.Error, err)
		}
		defer os.Remove(note) //nolint:errcheck // Left, it only makes the next job stricter.
		if changed := after.Since(before); len(changed) > 0 {
			return a.undo(ctx, a.offence(kind), changed, before.Commit)
		}
		return a.strayed(ctx)
	}, nil
}

func (a *attempt) surveyNote() string { return a.Store.Note(a.job.ID.Pipeline, a.job.First, "survey") }

// leftSurvey returns the one that a killed job has left, if any.
func (a *attempt) leftSurvey() (survey workspace.Survey, left bool) {
	data, err := os.ReadFile(a.surveyNote())
	left = err == nil && json.Unmarshal(data, &survey) == nil
	return survey, left
}

// unguarded tells an operator who says done what a killed job's guard would have
// found. The changes may be the operator's own, so it tells only once, and undoes nothing.
func (a *attempt) unguarded(ctx context.Context) *escalation.Failure {
	before, left := a.leftSurvey()
	if !left || a.job.Agent == nil {
		return nil
	}
	globs, _ := a.protected()
	after, surveyErr := workspace.TakeSurvey(ctx, a.root, a.Env, before.Commit, globs)
	strays, err := a.strays(ctx)
	if err = errors.Join(surveyErr, err); err != nil {
		return a.failure(escalation.Error, err)
	}
	changed := slices.Compact(slices.Sorted(slices.Values(append(after.Since(before), strays...))))
	if len(changed) == 0 {
		return nil
	}
	return a.failure(escalation.AgentBug, errors.Join(fmt.Errorf(
		"its agent was interrupted, and files that it may not change have changed: %s; restore them, or say done again to accept them",
		text.Head(text.List(changed), maxQuote),
	), os.Remove(a.surveyNote())))
}

func (a *attempt) offence(kind string) string {
	if a.tree == nil {
		return "the agent, or someone else in the project's folder during its attempt, changed " + kind + " files"
	}
	return "the agent changed " + kind + " files"
}

// strayed checks that a unit has kept to its directories.
func (a *attempt) strayed(ctx context.Context) *escalation.Failure {
	outside, err := a.strays(ctx)
	if err != nil || len(outside) == 0 {
		return a.failure(escalation.Error, err)
	}
	return a.undo(ctx, fmt.Sprintf("the unit reached outside its directories (%s)", text.List(a.job.Unit.AllowedDirectories)), outside, a.start)
}

func (a *attempt) strays(ctx context.Context) ([]string, error) {
	if a.job.Unit == nil || a.job.Mode == beads.Resolve {
		return nil, nil
	}
	changed, err := a.tree.Changed(ctx, a.start)
	return slices.DeleteFunc(changed, func(path string) bool {
		return withinAny(path, a.job.Unit.AllowedDirectories) && !a.leadsOut(path)
	}), err
}

// leadsOut reports whether a path is a link to outside the workspace, where no change could be seen.
func (a *attempt) leadsOut(path string) bool {
	link := filepath.Join(a.root, path)
	target, err := os.Readlink(link)
	if err != nil {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(link); err == nil {
		return filepath.IsAbs(target) || !within(resolved, a.root)
	}
	return filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(path), target))
}

func (a *attempt) undo(ctx context.Context, offence string, paths []string, commit string) *escalation.Failure {
	failure := a.failure(escalation.AgentBug, errors.New(offence+": "+text.Head(text.List(paths), maxQuote)))
	if a.tree == nil || a.job.Mode == beads.Resolve {
		return failure
	}
	var ref string
	err := a.tree.Locked(ctx, func() (err error) {
		if ref, err = a.setAside(ctx, a.tree, a.refName("undone"), commit); err != nil {
			return err
		}
		return a.tree.Restore(ctx, commit, paths)
	})
	if err != nil {
		failure.Error += "\nThat could not be undone: " + err.Error()
	} else {
		failure.Error += "\nThat has been undone. The attempt's work, as it left it, is on " + ref
	}
	return failure
}
