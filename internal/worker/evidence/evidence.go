// Package evidence decides whether a step's work is done. One ordered list of
// checks serves every occasion on which that is asked. To add a check, write
// its function in a file of its own, and give it a row in that list.
package evidence

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
)

// Occasion is a moment at which a step's work is judged. Occasions combine into a set with |.
type Occasion uint

// The occasions.
const (
	// Worked is the end of an attempt by the step's script or agent.
	Worked Occasion = 1 << iota
	// Split is the end of an agent's attempt to break the work into chunks.
	Split
	// Resolved is the end of an agent's attempt to resolve conflicts.
	Resolved
	// Merged follows Resolved, once the step's work and the pipeline's are one commit.
	Merged
	// Midway is when an agent that is still running asks whether it is done.
	Midway
	// Joined is when the step's chunks or units have done its work.
	Joined
	// Answered is when the operator says that the step is done.
	Answered

	// afterAttempt are the occasions that have a [Claim.Attempt].
	afterAttempt = Worked | Split | Resolved
	// whenDone are the occasions on which a step can become done. A check of evidence runs on all of them.
	whenDone = Worked | Joined | Answered
)

// check is one thing that must hold.
type check struct {
	on    Occasion
	judge func(context.Context, Claim) Judgement
	// conduct marks a check of how the attempt went, not of what it made. No loop goes on after its failure.
	conduct bool
	// feedsLoop marks a check whose output the next iteration needs. In a loop it
	// runs even after a failure of earlier evidence, and its own failure comes first.
	feedsLoop bool
}

// checks are all that a step's work is judged by, in order.
var checks = []check{
	{judge: protect, on: afterAttempt, conduct: true},
	{judge: reported, on: afterAttempt, conduct: true},
	{judge: chunked, on: Split, conduct: true},
	{judge: worked, on: Worked | Resolved},
	{judge: readable, on: whenDone | Midway, conduct: true},
	{judge: produces, on: whenDone | Midway},
	{judge: listsTasks, on: whenDone | Midway},
	{judge: ticked, on: whenDone | Midway},
	{judge: verify, on: whenDone | Midway | Merged, feedsLoop: true},
	{judge: gate, on: whenDone},
	{judge: crud, on: whenDone},
	{judge: protectAfterKill, on: Answered, conduct: true},
	{judge: prove, on: whenDone},
}

// Claim is the claim that a step's work is done.
type Claim struct {
	Occasion  Occasion
	Workspace *gitflow.Workspace
	// Attempt is the attempt that has just ended, for [Worked], [Split] and [Resolved]. Otherwise it is nil.
	Attempt *Attempt

	// began is when the judging did.
	began time.Time
}

// Judgement is the answer to a claim. The zero value accepts it.
type Judgement struct {
	Failure *escalation.Failure
	// Findings, Report, Verdict, Proof and Unmet are as in [beads.Result].
	Findings, Report, Verdict string
	Proof                     *beads.Proof
	Unmet                     bool
	// Sound reports that an iteration of a loop left work to do, and passed its verify commands.
	Sound bool
}

// Judge runs the checks of a claim's occasion in order, and returns the first failure.
func Judge(ctx context.Context, claim Claim) Judgement {
	job := claim.Workspace.Job
	looping := claim.Occasion == Worked && job.Iteration > 0
	claim.began = time.Now()
	var found Judgement
	for _, c := range checks {
		if c.on&claim.Occasion == 0 || found.Failure != nil && (!looping || !c.feedsLoop) {
			continue
		}
		switch j := c.judge(ctx, claim); {
		case j.Failure == nil:
			found.Report, found.Proof = cmp.Or(j.Report, found.Report), cmp.Or(j.Proof, found.Proof)
			found.Verdict = cmp.Or(j.Verdict, found.Verdict)
		case c.conduct:
			return j
		default:
			found = j
			found.Sound = looping && !c.feedsLoop && found.Failure.Type != escalation.Rejected
		}
	}
	if found.Failure != nil && found.Proof == nil && claim.Occasion == Worked {
		t := found.Failure.Type
		found.Unmet = t == escalation.Error || t == escalation.LostResult || t == escalation.Rejected && job.Step.OnReject == nil
	}
	return found
}

// hints returns the obstacles that the agent met, which may explain why something is missing.
func (c Claim) hints() []string {
	if c.Attempt == nil {
		return nil
	}
	return c.Attempt.Ending.Obstacles
}

// noSignOfWork gives a failure what the attempt last did, since no check has printed anything to explain it.
func (c Claim) noSignOfWork(failure *escalation.Failure) Judgement {
	if failure != nil && c.Occasion&(Worked|Split) != 0 {
		failure.Output = c.Workspace.Shell.LastActivity(c.Attempt.Ending)
	}
	return Judgement{Failure: failure}
}

func lostResult(headline string, hints []string) *escalation.Failure {
	return new(escalation.Analyze(escalation.LostResult, headline, strings.NewReader(strings.Join(hints, "\n"))))
}
