package router

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// This file is the whole ladder, in the order that a step meets it:
//
//  1. An attempt fails (fail), or cannot start (turnAway).
//  2. [escalation.Policy.Decide] picks a response, from the means at hand.
//  3. The step goes on, passes to a stronger agent, is given up, or an Ask opens (climb).
//  4. A rejection sends the work back (rework).
//  5. The operator answers (obey).
//
// What follows for each step is journalled as the event's [beads.Effect]s. Every
// such event names at least its own step, because the fold reads an event that
// has no effects by the policy of format 1.

// maxSplits is how often work may be split: a step, and then a chunk of it.
const maxSplits = 2

// fail records the failure of b's active job, which e describes, and meets it with the ladder.
func (c *core) fail(p *fold.Pipeline, b *fold.Bead, e beads.Event) {
	recognise(b, e.Result)
	failure := *e.Result.Failure
	decision := b.Step.Ladder.Decide(b.Round(), failure, c.means(p, b, failure))
	e.Type, e.Decision, e.Effects = beads.AttemptFailed, &decision, afterFailure(b, failure, decision)
	if e.Result.Unmet && b.Lands() && b.Agent() != "" { // The merged files fail their checks, and its agent is to mend them.
		e.Effects[0].Next = beads.Resolve
	}
	e.Attempt = cmp.Or(e.Attempt, b.Executed+1) // A when test counts as an attempt only if it fails.
	c.emit(p, b, e)
	c.climb(p, b, &decision)
	switch {
	case decision.Response == escalation.Rework:
		c.rework(p, b, cmp.Or(e.Result.Findings, failure.Error))
	case decision.Response != escalation.Escalate && decision.Spent:
		c.recallFix(p, b, failure)
	}
}

// means returns what b has to meet the failure of its active job with.
func (c *core) means(p *fold.Pipeline, b *fold.Bead, failure escalation.Failure) escalation.Means {
	means := escalation.Means{Waited: b.Waited, Split: canSplit(p, b), Stronger: stronger(p, b)}
	means.Fallback, means.Wait = c.alternatives(p, b, failure)
	if !skipsRework(p, b) {
		means.Reworks, means.MaxReworks = reworks(b)
	}
	switch b.Active.Mode {
	case beads.Split:
		means.Splitting = true
	case beads.Commit, beads.Land, beads.Resolve:
		means.Resolver = b.Agent() != ""
	case beads.Work, beads.When, beads.Check, beads.Plan, beads.Shelve:
	}
	return means
}

func canSplit(p *fold.Pipeline, b *fold.Bead) bool {
	splits := 0
	for _, member := range p.Lineage(b) {
		if member.Chunk != nil {
			splits++
		}
	}
	// Chunks cannot make one verdict, one record of a proxy, or one merge.
	return b.Active.Agent != "" && splits < maxSplits && b.Step.Gate == nil && b.Step.QA == nil && b.Active.Mode != beads.Resolve
}

// stronger returns the agent that could do better where b's active job has failed, or "".
// It is the first choice's, whichever fallback was at work, so that no agent comes twice.
func stronger(p *fold.Pipeline, b *fold.Bead) string {
	// The agent is also to blame for what its children made, and for work that a commit hook refuses.
	blamed := b.Active.Agent != "" || b.Active.Mode == beads.Check || b.Active.Mode == beads.Commit && !b.RunsOnce
	if !blamed || b.Step.Advisory { // An advisory step wakes nobody.
		return ""
	}
	return p.Workflow.Agents[b.Agent()].Stronger
}

// recognise gives a failure in the agent's own words the fingerprint of the round's last
// failure, if the agent has changed nothing since and the step's checks fail alike.
func recognise(b *fold.Bead, r *beads.Result) {
	if r.Checks == "" || r.Changed {
		return
	}
	for _, j := range slices.Backward(b.Jobs[b.RoundStart:]) {
		if j.Decision != nil && j.Decision.Spent {
			if last := j.Result.Failure; cmp.Or(j.Result.Checks, last.Fingerprint) == r.Checks {
				repeat := *r.Failure
				repeat.Fingerprint, repeat.Compared = last.Fingerprint, last.Compared
				repeat.Error += "\nThe workspace is unchanged, and the checks fail as they did after the attempt before."
				r.Failure = &repeat
			}
			return
		}
		if j.Result.Changed {
			return
		}
	}
}

// skipsRework reports that the step which b's rejection would go back to is one that the operator has skipped.
func skipsRework(p *fold.Pipeline, b *fold.Bead) bool {
	return b.Step.OnReject != nil && p.Bead(b.Step.OnReject.Goto) != nil && p.Bead(b.Step.OnReject.Goto).SkippedByHand()
}

func reworks(b *fold.Bead) (made, most int) {
	if b.Step.OnReject == nil {
		return 0, 0
	}
	return b.Reworks, b.Step.OnReject.Max
}

// afterFailure decides where b starts again. A failure that spends no attempt
// only has the job repeated.
func afterFailure(b *fold.Bead, failure escalation.Failure, decision escalation.Decision) []beads.Effect {
	effect := beads.Effect{Step: b.Step.ID}
	if !decision.Spent {
		return []beads.Effect{effect}
	}
	effect.NewLoop = true
	switch b.Next {
	case beads.Check: // What the children made together falls short, so the step's own agent mends it.
		effect.Next = beads.Work
	case beads.Commit: // A hook may have refused the work. A conflict is no fault of the work.
		if failure.Type != escalation.MergeConflict && !b.RunsOnce {
			effect.Next = beads.Work
		}
	case beads.Work, beads.When, beads.Split, beads.Plan, beads.Shelve, beads.Land, beads.Resolve:
	}
	return []beads.Effect{effect}
}

// bareExit is an error that says nothing of its cause.
var bareExit = regexp.MustCompile(`^exit status \d+$`)

// recallFix gives b the note that once got a step past this failure. A failure
// that all steps have in common is recalled only for the same step.
func (c *core) recallFix(p *fold.Pipeline, b *fold.Bead, f escalation.Failure) {
	fix, known := c.state.Fixes[f.Fingerprint]
	common := f.Type == escalation.LostResult || f.Type == escalation.ContextOverflow || bareExit.MatchString(f.Error)
	if known && (!common || fix.Step == b.Step.ID) && !slices.Contains(b.Notes, fix.Note) {
		c.emit(p, b, beads.Event{Type: beads.FixRecalled, Text: fix.Note, By: fix.By, Ask: fix.Ask})
	}
}

// turnAway keeps b's attempt from starting if a budget is spent, all its agents
// are held, or it would land discarded work, and reports whether it did.
func (c *core) turnAway(p *fold.Pipeline, b *fold.Bead) bool {
	if why := c.tainted(p, b); why != "" {
		c.refuse(p, b, escalation.Analyze(escalation.Setup, why, nil), escalation.Means{})
		return true
	}
	if !b.Mode().Launches() {
		return false
	}
	if spent := c.spentBudgets(p, b); len(spent) > 0 {
		c.refuse(p, b, escalation.Analyze(escalation.Budget, spent[0].why, nil), escalation.Means{})
		return true
	}
	_, hold := c.pickAgent(p, b)
	if hold == nil {
		return false
	}
	means := escalation.Means{Wait: hold.Until.Sub(c.now), Waited: b.Waited}
	if decision := b.Step.Ladder.Decide(b.Round(), hold.Failure, means); decision.Response == escalation.Wait {
		c.emit(p, b, beads.Event{Type: beads.StepWaiting, Agent: b.Agent(), Decision: &decision})
	} else {
		failure := hold.Failure
		failure.Error += "\nAnother attempt ran into this, and the agent is held back until " + hold.Until.Format(time.RFC3339) + "."
		c.refuse(p, b, failure, means)
	}
	return true
}

// refuse records that b's next attempt fails without being started.
func (c *core) refuse(p *fold.Pipeline, b *fold.Bead, failure escalation.Failure, means escalation.Means) {
	decision := b.Step.Ladder.Decide(b.Round(), failure, means)
	c.emit(p, b, beads.Event{Type: beads.AttemptRefused, Agent: b.Agent(), Result: &beads.Result{Failure: &failure}, Decision: &decision})
	c.climb(p, b, &decision)
}

// climb journals the rungs that follow from a decision.
func (c *core) climb(p *fold.Pipeline, b *fold.Bead, decision *escalation.Decision) {
	switch {
	case decision.Response != escalation.Escalate:
		c.emit(p, b, beads.Event{Type: beads.LadderRetry, Decision: decision, Effects: afterRetry(b, *decision)})
	case b.Step.Advisory && !c.starved(p, b):
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Decision: decision})
		c.giveUp(p, b, beads.Failed, "")
	default:
		c.ask(p, b, decision, 0)
	}
}

// ask journals the last four rungs. Pushes counts the round's attempts if those were pushes to a pull request, and is otherwise 0.
func (c *core) ask(p *fold.Pipeline, b *fold.Bead, decision *escalation.Decision, pushes int) {
	ask := nextAskID(p)
	c.emit(p, b, beads.Event{Type: beads.LadderAsk, Ask: ask, Attempt: pushes, Decision: decision})
	c.emit(p, b, beads.Event{Type: beads.LadderLog, Ask: ask, Decision: decision})
	c.emit(p, b, beads.Event{Type: beads.LadderPause, Ask: ask})
	c.emit(p, b, beads.Event{Type: beads.LadderHandoff, Ask: ask})
}

// afterRetry gives b the job, and the agent, that the decision calls for.
func afterRetry(b *fold.Bead, decision escalation.Decision) []beads.Effect {
	effect := beads.Effect{Step: b.Step.ID}
	switch decision.Response {
	case escalation.Promote:
		effect.NewRound, effect.Agent = true, decision.Agent
		if b.Next == beads.Split {
			effect.Next = beads.Work
		}
	case escalation.Split:
		effect.Next = beads.Split
	case escalation.Resolve:
		effect.Next = beads.Resolve
	}
	return []beads.Effect{effect}
}

// starved reports that b has just failed for a budget that is not its own. Even
// an advisory step asks then, since the steps after it would fail alike.
func (c *core) starved(p *fold.Pipeline, b *fold.Bead) bool {
	return b.LastJob().Result.Failure.Type == escalation.Budget &&
		slices.ContainsFunc(c.spentBudgets(p, b), func(spent spentBudget) bool { return spent.scope != beads.StepScope })
}

// fates are the events that end a step which is given up.
var fates = map[beads.BeadState]beads.EventType{beads.Skipped: beads.StepSkipped, beads.Failed: beads.StepFailed}

// giveUp ends a step without success, once its partial work has been set aside.
func (c *core) giveUp(p *fold.Pipeline, b *fold.Bead, fate beads.BeadState, why string) {
	// An agent or a fan-out may have commits to take back.
	committed := b.First != 0 && (b.Agent() != "" || b.Step.FansOut())
	if p.Git != nil && !b.Lands() && b.Next != beads.Shelve && (b.Own || b.LeftWork() || committed) {
		c.emit(p, b, beads.Event{Type: beads.StepShelving, Fate: fate, Text: why})
	} else {
		c.emit(p, b, beads.Event{Type: fates[fate], Text: why})
	}
}

// rework sends the work back from the step that has rejected it, and stops the jobs which that makes stale.
func (c *core) rework(p *fold.Pipeline, rejecter *fold.Bead, findings string) {
	c.emit(p, rejecter, beads.Event{Type: beads.StepReworked, Text: findings, Effects: afterRejection(p, rejecter)})
	for _, b := range p.Beads {
		if b.Stale {
			c.send(p.Driver, protocol.Order{Stop: new(jobID(p, b))})
		}
	}
}

// afterRejection restarts the step that the rejecter goes back to, and all that
// descends from that step. The steps whose work was judged get the findings, and
// a loop of rework that lies wholly among them gets its passes back.
func afterRejection(p *fold.Pipeline, rejecter *fold.Bead) []beads.Effect {
	restarts, judged := p.Downstream(rejecter.Step.OnReject.Goto), p.Ancestors(rejecter)
	effects := []beads.Effect{{Step: rejecter.Step.ID, Reworks: new(rejecter.Reworks + 1)}}
	for _, step := range p.Steps() {
		if !restarts[step.ID] {
			continue
		}
		effect := beads.Effect{Step: step.ID, Restart: true, Findings: judged[step.ID]}
		if judged[step.ID] && step.OnReject != nil && restarts[step.OnReject.Goto] {
			effect.Reworks = new(0)
		}
		effects = append(effects, effect)
	}
	return effects
}

// afterStaleJob has the rejection of a job that a rework overtook join that
// rework. It counts as a rework of b's own.
func afterStaleJob(p *fold.Pipeline, b *fold.Bead, result beads.Result) []beads.Effect {
	if !b.Stale || result.Findings == "" {
		return nil
	}
	effects, judged := []beads.Effect{{Step: b.Step.ID, Reworks: new(b.Reworks + 1)}}, p.Ancestors(b)
	for _, other := range p.Beads {
		if judged[other.Step.ID] && len(other.Findings) > 0 && !other.State.Final() {
			effects = append(effects, beads.Effect{Step: other.Step.ID, Findings: true})
		}
	}
	return effects
}

// obey carries out an answer that [checkAnswer] has accepted.
func (c *core) obey(p *fold.Pipeline, ask *fold.Ask, a protocol.Answer) {
	b, by := p.Bead(ask.Step), a.Answer.By
	if a.Reload != nil {
		c.emit(p, nil, beads.Event{Type: beads.PipelineReloaded, Definition: a.Reload})
	}
	c.emit(p, b, beads.Event{Type: beads.AskAnswered, Ask: ask.ID, Answer: &a.Answer, Effects: afterAnswer(p, b, ask, a.Answer)})
	switch a.Answer.Action {
	case beads.Retry, beads.Reassign:
		c.renew(p, b, ask.FailureType)
	case beads.MarkDone, beads.Approve:
		if a.Answer.Action == beads.MarkDone || !b.Lands() { // A landing that is approved is yet to be made.
			c.emit(p, b, beads.Event{Type: doneByHand(p, b), Result: &beads.Result{Output: a.Answer.Note, Commit: a.Commit, Proof: a.Proof}})
		}
	case beads.Skip:
		c.giveUp(p, b, beads.Skipped, "by "+by)
	case beads.Abort:
		c.abort(p, by, "aborted at "+ask.Step)
	case beads.Reject:
		c.reject(p, b, a.Answer)
	}
	c.advance(p)
}

// afterAnswer decides with which agent, and at which job, b's new round begins.
func afterAnswer(p *fold.Pipeline, b *fold.Bead, ask *fold.Ask, answer beads.Answer) []beads.Effect {
	own := beads.Effect{Step: b.Step.ID}
	switch {
	case answer.Action == beads.MarkDone: // Committing the operator's work has attempts of its own.
		own.NewRound = true
	case b.State.Final(): // The answer's reload has removed the step.
	case answer.Action == beads.Retry, answer.Action == beads.Reassign:
		own.NewRound = true
		if backToWork(b, ask.FailureType) {
			own.Next = beads.Work
		}
		if ask.FailureType == escalation.Rejected {
			own.Reworks = new(0)
		}
	}
	if answer.Action != beads.Reassign {
		return []beads.Effect{own}
	}
	own.Agent = answer.Agent
	// Conflicts do not go to an agent that the operator has replaced.
	if landing := p.Landing(); landing != nil && landing != b && landing.Agent() == b.Agent() {
		return []beads.Effect{own, {Step: landing.Step.ID, Agent: answer.Agent}}
	}
	return []beads.Effect{own}
}

// backToWork reports whether b's new round begins with the work itself, and not
// with the job that ended the last round in a failure of that type.
func backToWork(b *fold.Bead, ended escalation.Type) bool {
	switch b.Next {
	case beads.Split: // If splitting is what failed.
		last := b.LastJob()
		return last != nil && last.Decision != nil && last.Decision.Spent
	case beads.Commit: // The operator asks for the work again. To try only its commit, the answer is done.
		return ended == escalation.Error
	case beads.Work, beads.When, beads.Check, beads.Plan, beads.Shelve, beads.Land, beads.Resolve:
	}
	return false
}

// renew lifts whatever would refuse b's new round for the reason that ended its last round.
func (c *core) renew(p *fold.Pipeline, b *fold.Bead, ended escalation.Type) {
	switch ended {
	case escalation.Budget:
		for _, spent := range c.spentBudgets(p, b) {
			c.emit(p, b, beads.Event{Type: beads.BudgetGranted, Scope: spent.scope})
		}
	case escalation.RateLimit, escalation.Unavailable:
		c.liftHolds(p, b)
	}
}

// doneByHand returns the event for a step that the operator has finished: work in a worktree is yet to be committed.
func doneByHand(p *fold.Pipeline, b *fold.Bead) beads.EventType {
	switch b.Step.Kind() {
	case workflows.RunStep, workflows.AgentStep:
		if p.Git != nil && b.First != 0 && b.Next != beads.Shelve {
			return beads.AttemptPassed
		}
	case workflows.ApproveStep, workflows.LandStep:
	}
	return beads.StepDone
}

// reject follows the operator's no to an approval.
func (c *core) reject(p *fold.Pipeline, b *fold.Bead, answer beads.Answer) {
	if b.Step.OnReject == nil {
		c.emit(p, b, beads.Event{Type: beads.StepFailed})
		c.abort(p, answer.By, "rejected at "+b.Step.ID)
		return
	}
	findings := cmp.Or(answer.Note, "The operator rejected the work, and left no note.")
	if made, most := reworks(b); made < most {
		c.rework(p, b, findings)
	} else {
		c.refuse(p, b, escalation.Analyze(escalation.Rejected, findings, nil), escalation.Means{Reworks: made, MaxReworks: most})
	}
}
