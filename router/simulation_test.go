package router

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const simulatedSlots = 3

// simulation puts a core through random work, failures, answers and crashes,
// with messages lost, late and repeated.
type simulation struct {
	*bench
	worker string
	holds  []protocol.JobID
	// sent are all the completions so far, any of which may come again.
	sent []protocol.Completion
}

func TestSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{bench: newBench(t), worker: "w"}
		t.Repeat(map[string]func(*rapid.T){
			"submit":   s.submitSome,
			"complete": s.completeOne,
			"succeed":  s.completeOne,
			"repeat":   s.repeatOne,
			"answer":   s.answerOne,
			"operate":  s.operate,
			"hello":    func(*rapid.T) { s.sayHello() },
			"wait":     func(*rapid.T) { s.pass(time.Second) },
			"kill":     s.killWorker,
			"":         s.deliver,
		})
		s.drain(t)
		checkJournal(t, s.journal)
	})
}

func (s *simulation) submitSome(t *rapid.T) {
	var steps []workflows.Step
	for i := range rapid.IntRange(1, 4).Draw(t, "steps") {
		next := step(fmt.Sprint(i))
		for _, earlier := range steps {
			if rapid.Bool().Draw(t, "needs") {
				next.Needs = append(next.Needs, earlier.ID)
			}
		}
		switch rapid.IntRange(0, 5).Draw(t, "kind") {
		case 0:
			next.Run, next.Approve = "", "ok?"
		case 1:
			next.When = "x"
		case 2:
			next.Advisory = true
		}
		steps = append(steps, next)
	}
	s.add(fmt.Sprint("p", len(s.state.Pipelines)), s.worker, steps...)
}

func (s *simulation) completeOne(t *rapid.T) {
	if len(s.holds) == 0 {
		t.Skip()
	}
	done := protocol.Completion{Worker: s.worker, Job: rapid.SampledFrom(s.holds).Draw(t, "job")}
	if rapid.Bool().Draw(t, "fails") {
		done.Result = failure(rapid.SampledFrom(escalation.Types()).Draw(t, "type"), rapid.StringMatching("[abc]").Draw(t, "fingerprint"))
	} else if rapid.Bool().Draw(t, "skips") {
		done.Skip = "no"
	}
	s.sent = append(s.sent, done)
	s.complete(done)
}

func (s *simulation) repeatOne(t *rapid.T) {
	if len(s.sent) == 0 {
		t.Skip()
	}
	s.complete(rapid.SampledFrom(s.sent).Draw(t, "completion"))
}

func (s *simulation) somePipeline(t *rapid.T) *beads.Pipeline {
	if len(s.state.Pipelines) == 0 {
		t.Skip()
	}
	return s.state.Pipelines[rapid.IntRange(0, len(s.state.Pipelines)-1).Draw(t, "pipeline")]
}

func (s *simulation) answerOne(t *rapid.T) {
	p := s.somePipeline(t)
	for _, ask := range p.OpenAsks() {
		answer := beads.Answer{Action: rapid.SampledFrom(p.Actions(ask)).Draw(t, "action"), Token: "t"}
		if _, err := s.answer(protocol.Answer{Pipeline: p.ID, Ask: ask.ID, Answer: answer}); err != nil && p.Outcome == "" {
			t.Fatalf("answer: %v", err)
		}
	}
}

// operate does what an operator might. A refusal is as good as success here.
func (s *simulation) operate(t *rapid.T) {
	id := s.somePipeline(t).ID
	_, _ = s.request(rapid.SampledFrom([]protocol.Request{
		{Pause: &protocol.Pause{Pipeline: id}},
		{Cancel: &protocol.Cancel{Pipeline: id}},
		{Adopt: &protocol.Adopt{Worker: s.worker, Unpause: true}},
		{Release: &protocol.Release{Worker: s.worker}},
	}).Draw(t, "request"))
}

func (s *simulation) sayHello() {
	s.hello(protocol.Hello{Worker: s.worker, Slots: simulatedSlots, Holds: s.holds})
}

func (s *simulation) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.wake()
}

func (s *simulation) killWorker(*rapid.T) {
	s.lose(s.worker)
	s.commit()
	s.worker, s.holds = s.worker+"'", nil
}

// deliver follows every action: the Router commits or crashes, and its orders may be lost.
func (s *simulation) deliver(t *rapid.T) {
	switch rapid.IntRange(0, 9).Draw(t, "fate") {
	case 9:
		s.restart()
	case 8:
		s.commit()
	default:
		s.obey(s.commit())
	}
	if diff := cmp.Diff(s.replay(), s.state, cmpopts.IgnoreUnexported(beads.State{}, beads.Pipeline{})); diff != "" {
		t.Fatalf("replay differs from the live state:\n%s", diff)
	}
	if w := s.workers[s.worker]; w != nil && len(w.jobs) > simulatedSlots {
		t.Fatalf("%d jobs run in %d slots", len(w.jobs), simulatedSlots)
	}
}

func (s *simulation) obey(out output) {
	for _, o := range out.orders {
		switch {
		case o.worker != s.worker:
		case o.Start != nil && !slices.Contains(s.holds, o.Start.ID):
			s.holds = append(s.holds, o.Start.ID)
		case o.Stop != nil && !slices.Contains(s.holds, *o.Stop):
			s.holds = append(s.holds, *o.Stop)
		case o.Confirm != nil:
			s.holds = slices.DeleteFunc(s.holds, func(id protocol.JobID) bool { return id == *o.Confirm })
		}
	}
}

// drain lets everything succeed from here on. Each pipeline must then end, or wait on an Ask.
func (s *simulation) drain(t *rapid.T) {
	if _, err := s.adopt(protocol.Adopt{Worker: s.worker, Unpause: true}, ""); err != nil {
		t.Fatalf("adopt: %v", err)
	}
	for range 1000 {
		s.sayHello()
		s.pass(time.Hour)
		if s.obey(s.commit()); len(s.holds) == 0 {
			break
		}
		for _, job := range s.holds {
			s.complete(protocol.Completion{Worker: s.worker, Job: job})
		}
	}
	for _, p := range s.state.Pipelines {
		if p.CanMove() || p.Outcome == "" && len(p.OpenAsks()) == 0 {
			t.Fatalf("%s is stuck, %s", p.ID, p.State())
		}
	}
}

// checkJournal checks each event against the state just before it.
func checkJournal(t *rapid.T, journal []beads.Event) {
	var state beads.State
	for i, e := range journal {
		if p := state.Pipeline(e.Pipeline); e.Step != "" {
			if problem := violation(p, p.Bead(e.Step), journal[i:]); problem != "" {
				t.Fatalf("event %d, %s of %s/%s: %s", e.Seq, e.Type, e.Pipeline, e.Step, problem)
			}
		}
		if err := state.Apply(e); err != nil {
			t.Fatalf("replay: %v", err)
		}
	}
}

func violation(p *beads.Pipeline, b *beads.Bead, from []beads.Event) string {
	e := from[0]
	starts := e.Type == beads.AttemptStarted || e.Type == beads.WhenStarted || e.Type == beads.ApprovalAsked
	paused := p.Held || slices.ContainsFunc(p.Beads, func(b *beads.Bead) bool { return b.State == beads.Paused })
	rungs := []beads.EventType{beads.LadderAsk, beads.LadderLog, beads.LadderPause, beads.LadderHandoff}
	switch {
	case (starts || e.Type == beads.StepDone) && b.State.Final():
		return "the step was already " + string(b.State)
	case starts && b.Active != nil:
		return "the step was running"
	case starts && slices.ContainsFunc(b.Step.Needs, func(id string) bool { return !p.Bead(id).State.Final() }):
		return "its needs were not met"
	case starts && paused && b.Executed == 0 && b.Parent == "":
		return "the pipeline was paused"
	case starts && e.Time.Before(b.RetryAt):
		return "its backoff had not passed"
	case starts && b.Round().Spent() >= b.Step.Ladder.Attempts:
		return "its attempts were spent"
	case e.Type == beads.LadderAsk && !slices.EqualFunc(from[:min(len(from), len(rungs))], rungs, func(e beads.Event, t beads.EventType) bool { return e.Type == t }):
		return "a rung is missing"
	default:
		return ""
	}
}
