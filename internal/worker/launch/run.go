package launch

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
	"github.com/ralphfactory/ralph-factory/meter"
)

// MaxOutput bounds steps.ID.output.
const MaxOutput = 32 << 10

// Watch ties a running job to the Router's budgets.
type Watch struct {
	// Used takes all that the job has used so far.
	Used func(meter.Usage)
	// Said takes its output, and reports whether that was passed on.
	Said func(protocol.Batch) bool
	// Spending ends when the job's agent must stop. Its evidence may still be checked.
	Spending context.Context
}

// Ending is all that is known of how the step's own script or agent ended. Secrets in it are masked.
type Ending struct {
	agents.Outcome
	// Said is what it wrote to its result file.
	Said Report
	// Halted is why it was stopped, if it was.
	Halted *Halt
	// Events is an account of an agent's last events, and "" for a script.
	Events string
	// Result holds its output, its usage, its counts and its conversation.
	Result beads.Result
	// from is where its output starts in the log.
	from int64
}

// Run launches the script or agent under the idle timeout, the budget and an observer.
// An agent that thinks it is done may call verify, which returns what is left to do, if anything.
func (a *Assignment) Run(ctx context.Context, watch Watch, verify func(context.Context) *escalation.Failure) (Ending, error) {
	sh, task := a.shell, a.task
	running, idle := watchSilence(ctx, sh.Job.Step.IdleTimeout)
	defer idle.stop()
	defer context.AfterFunc(watch.Spending, func() { idle.cancel(context.Cause(watch.Spending)) })()

	if !Scripted(sh.Job) && idle.limit > 0 {
		go idle.heed(running, &proc.Gauge{Owner: sh.owner, Detached: sh.Job.Agent.Use != adapter.Loop})
	}
	seen := &observer{shell: sh, used: watch.Used, idle: idle, feed: &feed{job: sh.Job.ID, send: watch.Said}, activity: text.Tail{Limit: maxActivity}}
	defer seen.feed.flush(true)
	if !a.profile.CapsTurns {
		seen.maxTurns = task.MaxTurns
	}
	log := sh.logStream()
	task.Launcher, task.Emit, task.Log = launcher{sh, idle}, seen.observe, tee(idle, log)
	if _, script := a.agent.(command.Agent); script {
		task.Launcher = tapped{task.Launcher, seen}
	}
	task.Verify = func(ctx context.Context) string {
		if said := sh.result(); said.Insists() != "" || said.Failed() {
			return "" // It has given up, and does not claim to be done.
		}
		defer idle.suspend()()
		if failure := verify(ctx); failure != nil {
			return failure.Error
		}
		return ""
	}

	from := sh.log.size()
	outcome, err := a.agent.Run(running, task)
	log.finish()
	end := Ending{Outcome: outcome, Said: sh.result(), Events: seen.activity.String(), from: from}
	if running.Err() != nil {
		end.Halted = new(haltOf(running))
	}
	end.mask(sh.Masker)
	end.Result = a.account(end, seen)
	return end, err
}

// account returns what the journal keeps of a run, however that is judged.
func (a *Assignment) account(end Ending, seen *observer) beads.Result {
	job := a.shell.Job
	result := beads.Result{
		Output: text.Head(cmp.Or(end.Said.Summary, end.Message), MaxOutput),
		Usage:  cmp.Or(seen.usage, priced(job, end.Said.Model, end.Said.Usage)),
		Counts: seen.counts,
	}
	if job.Agent != nil {
		result.Counts.AgentCalls, result.Counts.MCPRestarts = 1, mcpserver.Restarts(a.shell.scratch.dir)
	}
	if c := end.Conversation; c != nil {
		result.Conversation = &beads.Conversation{ID: c.ID, Reported: c.Reported, Setting: a.setting}
	}
	return result
}

// mask goes before anything is cut short or fingerprinted.
func (e *Ending) mask(m secret.Masker) {
	e.Message = m.Tail(e.Message)
	texts := []*string{&e.Said.Summary, &e.Said.Error, &e.Said.Verdict, &e.Said.Findings}
	if e.Failure != nil {
		texts = append(texts, &e.Failure.Message)
	}
	for _, list := range [][]string{e.Obstacles, e.Said.Chunks} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for _, t := range texts {
		*t = m.String(*t)
	}
}

// Scripted reports that a job's process prints plain output, not events.
func Scripted(job *protocol.Job) bool { return job.Agent == nil || job.Agent.Use == "command" }

// Activity returns the account of what the step's own process did. It must be read before the job runs anything else.
func (s *Shell) Activity(end Ending) io.Reader {
	if Scripted(s.Job) {
		return s.printed(end.from)
	}
	return strings.NewReader(end.Events)
}

// LastActivity returns the end of [Shell.Activity], as a failure quotes it.
func (s *Shell) LastActivity(end Ending) string {
	end.from = max(end.from, s.log.size()-maxHeldLine)
	return escalation.Analyze(escalation.Error, "", s.Activity(end)).Output
}
