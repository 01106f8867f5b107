package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	maxSubject = 72
	maxBody    = 4 << 10
)

// finish commits the work of a step that has passed, and merges it if it was done apart.
func (a *attempt) finish(ctx context.Context, result *beads.Result) *escalation.Failure {
	place := a.job.Place
	if place.SharesTree {
		return nil // The last of the steps there commits for all.
	}
	if failure := a.commit(ctx, a.job.Output); failure != nil {
		return failure
	}
	result.Commit = orZero(a.tree.Head(ctx))
	if a.noteCommit(place.Trees[len(place.Trees)-1], result.Commit); !place.Own {
		return nil
	}
	if failure := a.merge(ctx, a.into, "the pipeline's work", nil, result); failure != nil {
		_, err := a.repo.Keep(ctx, a.refName("unmerged"), result.Commit)
		a.warnIf(err, "could not keep the step's commit on a ref")
		return failure
	}
	a.noteCommit(place.Trees[len(place.Trees)-2], orZero(a.into.Head(ctx)))
	if err := a.carryIgnored(ctx); err != nil {
		return a.failure(escalation.Error, err)
	}
	return a.gitFailure(ctx, a.tree.Remove(ctx))
}

// noteCommit records how far a tree has come, in case it is deleted along with any branch.
func (a *attempt) noteCommit(tree beads.Tree, commit string) {
	a.warnIf(store.WriteFile(a.Store.Note(a.job.ID.Pipeline, int(tree), "head"), []byte(commit)), "could not note the worktree's commit")
}

// lastCommit returns what noteCommit has recorded, or else first.
func (a *attempt) lastCommit(tree beads.Tree, first string) string {
	noted, _ := os.ReadFile(a.Store.Note(a.job.ID.Pipeline, int(tree), "head")) // A new tree has none.
	return cmp.Or(string(noted), first)
}

// carryIgnored takes along the step's declared files that git ignores, which no merge would.
func (a *attempt) carryIgnored(ctx context.Context) error {
	for _, path := range a.ignored(ctx, a.tree) {
		if err := workspace.CopyFile(filepath.Join(a.tree.Root(), path), filepath.Join(a.into.Root(), path)); err != nil {
			return err
		}
	}
	return nil
}

// commit makes one commit of the work in a.tree, which runs the user's hooks.
// An agent's own commits become part of it.
func (a *attempt) commit(ctx context.Context, summary string) *escalation.Failure {
	return a.withTree(ctx, a.tree, func() *escalation.Failure {
		squashed, staged, err := a.stage(ctx)
		if err != nil || !staged {
			return a.gitFailure(ctx, err)
		}
		subject, body := a.describe(summary)
		credits := append(slices.Clone(a.job.Place.Waiting), a.job.Place.Credit)
		file, err := a.scratch.write("commit-message", a.message(subject, strings.TrimSpace(body+"\n\n"+squashed), credits...))
		if err != nil {
			return a.gitFailure(ctx, err)
		}
		args := slices.Concat(git.Quiet, a.repo.Identity(ctx), []string{"commit", "--quiet", "--cleanup=whitespace", "--file", file})
		_, failure := a.tool(ctx, "git commit", "git", args...)
		return failure
	})
}

func (a *attempt) stage(ctx context.Context) (squashed string, staged bool, err error) {
	a.tree.RemoveStaleLocks()
	if err := a.tree.Reattach(ctx); err != nil {
		return "", false, err
	}
	if a.job.Place.Credit.Agent != "" && a.job.Step.ID != workflows.LandingID {
		if squashed, err = a.tree.Squash(ctx, orZero(a.tree.Settled(ctx, a.start))); err != nil {
			return "", false, err
		}
	}
	if a.job.Task != nil {
		changed, err := a.tree.Changed(ctx, "HEAD")
		edits := slices.DeleteFunc(changed, func(path string) bool { return !a.editsList(path) })
		if err = errors.Join(err, a.tree.Restore(ctx, "HEAD", edits)); err != nil {
			return "", false, err
		}
	}
	staged, err = a.tree.Stage(ctx)
	return squashed, staged, err
}

// within reports whether a clean path is dir, or lies in it.
func within(path, dir string) bool { return dir == "." || strings.HasPrefix(path+"/", dir+"/") }

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// conventional is a subject that a commit-msg hook may insist on, and which is kept as the agent wrote it.
var conventional = regexp.MustCompile(`^[a-z]+(\([^)]*\))?!?: \S`)

// describe returns the words of the step's commit.
func (a *attempt) describe(summary string) (subject, body string) {
	step := a.job.Step
	body = strings.TrimSpace(text.Printable(summary))
	first, rest, _ := strings.Cut(body, "\n")
	switch {
	case step.Run != "":
		return text.Head(step.ID+": "+brief(step.Run), maxSubject), ""
	case conventional.MatchString(first):
		subject = first
	case first == "" && a.job.Task != nil:
		subject = step.ID + ": " + text.Line(a.job.Task.Title)
	default:
		subject = strings.TrimSuffix(step.ID+": "+first, ": ")
	}
	if len(subject) <= maxSubject {
		body = strings.TrimSpace(rest)
	}
	return text.Head(subject, maxSubject), text.Head(body, maxBody)
}

// message returns a commit's message, with trailers that say whose work it is.
func (a *attempt) message(subject, body string, credits ...fold.Credit) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", subject)
	if body != "" {
		fmt.Fprintf(&b, "%s\n\n", body)
	}
	fmt.Fprintf(&b, "%s: %s\n", workspace.PipelineTrailer, a.job.ID.Pipeline)
	if task := a.job.Task; task != nil {
		fmt.Fprintf(&b, "Ralph-Task: %s\n", text.Line(task.ID))
	}
	for _, c := range credits {
		fmt.Fprintf(&b, "Ralph-Step: %s\n", c.Step)
		if c.Agent != "" {
			fmt.Fprintf(&b, "Ralph-Agent: %s\n", c.Agent)
		}
		fmt.Fprintf(&b, "Ralph-Attempt: %d\n", c.Attempt)
	}
	return a.masker.String(b.String())
}
