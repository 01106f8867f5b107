package evidence

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/proof/scratch"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// bench runs a step's checks on other trees than its workspace's, as the job's own processes, and remembers how they ended.
type bench struct {
	w    *gitflow.Workspace
	copy scratch.Copy
}

// inCopy is a [proof.Bench] that has all of the workspace's ignored files, and needs no setup.
func (b *bench) inCopy(ctx context.Context, what, tree string) (proof.Outcome, error) {
	sh := b.w.Shell
	sh.Announce("proof: " + what)
	if _, err := b.copy.Switch(ctx, tree); err != nil {
		return proof.Outcome{}, err
	}
	return outcomeOf(try(ctx, sh.InCopy(b.copy.Top(), b.copy.Dir()).With(b.copy.Env(sh.Getenv))))
}

// inFreshCheckout is a [proof.Bench] that has only what the workflow's copy and setup give a new worktree.
func (b *bench) inFreshCheckout(ctx context.Context, what, tree string) (proof.Outcome, error) {
	b.w.Shell.Announce("proof: " + what)
	var output string
	failure := b.w.InScratch(ctx, tree, func(s gitflow.Scratch) *escalation.Failure {
		if failure := s.Prepare(ctx); failure != nil {
			return failure
		}
		return s.Workspace.Privately(ctx, func() (failure *escalation.Failure) {
			failure, output = try(ctx, s.Workspace.Shell)
			return failure
		})
	})
	return outcomeOf(failure, output)
}

func try(ctx context.Context, sh *launch.Shell) (*escalation.Failure, string) {
	return sh.Try(ctx, "verify", sh.Job.Step.Verify, proof.MaxOutput)
}

func outcomeOf(failure *escalation.Failure, output string) (proof.Outcome, error) {
	switch {
	case failure == nil:
		return proof.Outcome{Passed: true}, nil
	case failure.Type == escalation.Setup:
		return proof.Outcome{}, errors.New(failure.Error)
	default:
		return proof.Outcome{Error: failure.Error, Fingerprint: failure.Fingerprint, Output: output}, nil
	}
}

// note names the note for a run, by all that a reload could change about it.
func (b *bench) note(key string) string {
	job := b.w.Job
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q %q %q", key, job.Step.Verify, job.Step.Env, job.Env, job.Project, job.Place.Setup)))
}

// Recall implements [proof.Memory].
func (b *bench) Recall(key string) (o proof.Outcome, known bool) {
	err := json.Unmarshal(b.w.Notes.Outcome(b.note(key)), &o)
	return o, err == nil
}

// Remember implements [proof.Memory].
func (b *bench) Remember(key string, o proof.Outcome) {
	data, _ := json.Marshal(o) // It holds only text.
	b.w.Shell.WarnIf(b.w.Notes.SetOutcome(b.note(key), data), "could not note how the checks ended")
}

// Scout makes the starting run: the job's checks, in a fresh checkout of the pipeline's first commit.
// It fails only if it is interrupted, since a setup that does not work fails the step itself.
func Scout(ctx context.Context, w *gitflow.Workspace) beads.Result {
	base := w.Job.Place.Base
	w.Shell.Announce(fmt.Sprintf("the checks on %.12s, the commit that the pipeline starts from", base))
	var red *escalation.Failure
	failure := w.InScratch(ctx, base, func(s gitflow.Scratch) *escalation.Failure {
		if failure := s.Prepare(ctx); failure != nil {
			return failure
		}
		red = runVerify(ctx, s.Workspace)
		return red
	})
	if failure != nil && failure.Type == escalation.Interrupted {
		return beads.Result{Failure: failure}
	}
	return beads.Result{Baseline: &beads.Baseline{Failure: red}}
}
