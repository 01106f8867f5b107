package evidence

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/proof/scratch"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// maxTrialError bounds what a proof keeps of each failure of the checks.
const maxTrialError = 2000

// prove tests the checks that the step has just passed. It fails only under enforce: for an
// empty change, and once for findings. The operator's word is never refused.
func prove(ctx context.Context, c Claim) Judgement {
	w, s := c.Workspace, c.Workspace.Job.Scrutiny
	if s == nil || w.Tree == nil {
		return Judgement{}
	}
	enforced := s.Mode == workflows.ProofEnforce && c.Occasion != Answered
	var (
		p     beads.Proof
		empty bool
		err   error
	)
	if failure := w.Privately(ctx, func() *escalation.Failure {
		p, empty, err = examine(ctx, c)
		return nil
	}); failure != nil {
		return Judgement{Failure: failure}
	}
	if halt, halted := errors.AsType[launch.Halt](context.Cause(ctx)); err != nil && ctx.Err() != nil && (!halted || halt.Type == escalation.Interrupted) {
		return Judgement{Failure: w.Shell.Fail(ctx, err)}
	}
	w.Shell.WarnIf(err, "could not test the step's checks")
	if enforced && empty {
		return c.noSignOfWork(lostResult("the agent has changed nothing; if there was nothing to do, it should report that it is blocked, and the operator can answer done", c.hints()))
	}
	if c.Occasion == Answered {
		p = withoutEmptyChange(p)
	}
	declared, known := s.Declared, stillKnown(ctx, w)
	if c.Attempt != nil {
		declared = cmp.Or(c.Attempt.Ending.Said.Declared(), declared)
	}
	for i := range p.Findings {
		f := &p.Findings[i]
		f.Text, f.Declared = w.Shell.Masker.String(f.Text), reasonFor(*f, declared, known)
	}
	for i := range p.Trials {
		p.Trials[i].Error = text.Head(p.Trials[i].Error, maxTrialError)
	}
	w.Shell.Announce("proof: " + wording.Verdict(p))
	if !enforced || s.SentBack || !callsForReturn(p, known) {
		return Judgement{Proof: &p}
	}
	failure := escalation.Analyze(escalation.Rejected, "proof: the checks pass, but the change is doubted\n"+wording.Findings(p.Findings), nil)
	failure.Output = wording.Whole(p)
	return Judgement{Failure: &failure, Proof: &p}
}

// examine returns the proof of the pipeline's change so far, and whether the step has added nothing to it.
// With an error the proof says that it is unfinished.
func examine(ctx context.Context, c Claim) (_ beads.Proof, empty bool, _ error) {
	w, job, s := c.Workspace, c.Workspace.Job, c.Workspace.Job.Scrutiny
	took, g := time.Since(c.began), w.Tree.Git()
	handed := cmp.Or(s.Handed, w.Start, job.Place.Base)
	thaw := sync.OnceFunc(w.Freeze())
	defer thaw()
	changed, err := w.Work(ctx, handed)
	if err != nil {
		return proof.Unfinished(err), false, err
	}
	empty = len(product.Declared(job)) == 0 && !slices.ContainsFunc(changed, func(file string) bool { return !strings.HasSuffix(file, ".pyc") })
	if empty && s.Mode == workflows.ProofEnforce && c.Occasion != Answered {
		return beads.Proof{}, true, nil
	}
	before := cmp.Or(s.Origin, handed)
	if job.Place.Land == workflows.LandPR {
		base, err := workspace.TakenBase(ctx, g, before, "HEAD")
		if err != nil {
			return proof.Unfinished(err), empty, err
		}
		if base != "" {
			before, handed = base, ""
		}
	}
	// Both take a while in a large repository.
	listed := make(chan *proof.Listing)
	go func() { listed <- proof.List(ctx, g, before) }()
	after, snapshotErr := w.Tree.Files.Snapshot(ctx)
	listing := <-listed
	thaw()
	under, err := w.Shell.ScratchDir()
	if err := errors.Join(snapshotErr, err); err != nil {
		return proof.Unfinished(err), empty, err
	}
	b := &bench{w: w, copy: scratch.Copy{Git: g, Prefix: job.Place.Prefix, Under: under, All: true}}
	defer func() { w.Shell.WarnIf(b.copy.Close(), "could not remove a scratch copy") }()
	subject := proof.Subject{
		Git: g, Prefix: job.Place.Prefix, Before: before, After: after, Handed: handed, Listing: listing,
		Checks: script.Checks(job.Step.Verify, job.Project), Globs: job.Checks, Bench: b.inCopy, Took: took, Memory: b,
	}
	if red := job.RedAtStart; red != nil {
		subject.Start = &proof.Outcome{Fingerprint: red.Fingerprint}
	}
	if s.Mode == workflows.ProofEnforce && s.Last {
		subject.Fresh = b.inFreshCheckout
		subject.Ignored, _ = scratch.LeftOut(ctx, g) // They only help to explain a failure.
	}
	p, err := proof.Judge(ctx, subject)
	return p, empty, err
}

// withoutEmptyChange is for work that the operator says was done already, and whose checks have just passed.
func withoutEmptyChange(p beads.Proof) beads.Proof {
	if len(p.Findings) != 1 || p.Findings[0].Kind != beads.EmptyChange {
		return p
	}
	if len(p.Checks) == 0 {
		return beads.Proof{Verdict: beads.Unchecked}
	}
	return beads.Proof{Verdict: beads.Checked, Checks: p.Checks}
}
