package worker

import (
	"cmp"
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
)

const (
	// maxOutput bounds steps.ID.output.
	maxOutput = 32 << 10
	// maxQuote bounds a text that is quoted in an error.
	maxQuote = 1000
)

// ending is all that is known of how the step's own script or agent ended.
type ending struct {
	agents.Outcome
	said report
	// halted is why it was stopped, if it was.
	halted *halt
	// activity is what an agent's events told, and "" for a script.
	activity string
	// from is where its output starts in the log.
	from int64
}

// work runs the step's script or agent, and judges it. It fills in all of
// result but its failure.
func (a *attempt) work(ctx context.Context, result *beads.Result) *escalation.Failure {
	stopServing, failure := a.serve(ctx)
	if failure != nil {
		return failure
	}
	defer stopServing()
	assigned, err := a.assign(ctx)
	if err != nil {
		return setupFailure(err)
	}
	trespass, err := a.guard(ctx)
	if err != nil {
		return a.gitFailure(ctx, err)
	}
	look, began := a.watchWorkspace(ctx), time.Now()
	if a.gate != nil {
		time.Sleep(evidence.ClockLag)
	} else if a.job.Agent != nil && len(a.produces) > 0 {
		time.Sleep(min(evidence.ClockLag, time.Until(a.since().Add(evidence.ClockLag))))
	}

	end, err := a.run(ctx, assigned, result)
	a.untick()
	offence, change := trespass(), look()
	result.Changed = change.made
	if err != nil {
		return setupFailure(err)
	}
	if failure := cmp.Or(offence, a.reported(end)); failure != nil {
		return failure
	}
	switch a.job.Mode {
	case beads.Split:
		result.Chunks = end.said.Chunks
		return a.chunked(end)
	case beads.Resolve:
		return a.worked(ctx, end, change.made)
	}
	if failure = a.judge(ctx, end, began, (change.made || a.job.Changed) && !change.undone && !a.onlyTicked(ctx)); failure != nil {
		t := failure.Type
		result.Unmet = t == escalation.Error || t == escalation.LostResult || t == escalation.Rejected && a.job.Step.OnReject == nil
	}
	return failure
}

// run launches the script or agent under the idle timeout, the budget and an observer.
func (a *attempt) run(ctx context.Context, s assignment, result *beads.Result) (end ending, err error) {
	running, idle := watchSilence(ctx, a.job.Step.IdleTimeout)
	defer idle.stop()
	defer context.AfterFunc(a.watch.Spending, func() { idle.cancel(context.Cause(a.watch.Spending)) })()

	seen := &observer{attempt: a, idle: idle, feed: &feed{job: a.job.ID, send: a.watch.Said}, activity: text.Tail{Limit: maxActivity}}
	defer seen.feed.flush(true)
	if !s.profile.CapsTurns {
		seen.maxTurns = s.task.MaxTurns
	}
	log := &logStream{log: a.log, masker: a.masker}
	s.task.Launcher, s.task.Emit, s.task.Log = launcher{a, idle}, seen.observe, tee(idle, log)
	if _, script := s.agent.(command.Agent); script {
		s.task.Launcher = tapped{s.task.Launcher, seen}
	}
	s.task.Verify = func(ctx context.Context) string {
		defer idle.suspend()()
		if failure := a.unfinished(ctx); failure != nil {
			return failure.Error
		}
		return ""
	}
	end.from = a.log.size()
	end.Outcome, err = s.agent.Run(running, s.task)
	log.finish()
	if running.Err() != nil {
		end.halted = new(haltOf(running))
	}
	end.said, end.activity = readResult(a.env[resultVariable], a.masker), seen.activity.String()
	end.mask(a.masker)

	result.Output = text.Head(cmp.Or(end.said.Summary, end.Message), maxOutput)
	result.Usage = cmp.Or(seen.usage, a.priced(end.said.Model, end.said.Usage))
	if result.Counts = seen.counts; a.job.Agent != nil {
		result.Counts.AgentCalls, result.Counts.MCPRestarts = 1, mcpserver.Restarts(a.scratch.dir)
	}
	if c := end.Conversation; c != nil {
		result.Conversation = &beads.Conversation{ID: c.ID, Reported: c.Reported, Setting: s.setting}
	}
	return end, err
}

// unfinished checks the evidence that an agent can go on working at. A verdict is not among that.
func (a *attempt) unfinished(ctx context.Context) *escalation.Failure {
	if said := readResult(a.env[resultVariable], a.masker); a.job.Mode != beads.Work || said.failure() != "" || said.failed() {
		return nil
	}
	if failure := a.produced(ctx, a.since(), nil); failure != nil {
		return failure
	}
	return a.verify(ctx)
}

// mask goes before anything is cut short or fingerprinted.
func (e *ending) mask(m secret.Masker) {
	e.Message = m.Tail(e.Message)
	texts := []*string{&e.said.Summary, &e.said.Error, &e.said.Verdict, &e.said.Findings}
	if e.Failure != nil {
		texts = append(texts, &e.Failure.Message)
	}
	for _, list := range [][]string{e.Obstacles, e.said.Chunks} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for _, t := range texts {
		*t = m.String(*t)
	}
}
