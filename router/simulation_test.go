package router

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

const simulatedSlots = 3

// simulation puts a core through random work, failures, answers and crashes,
// with messages lost, late and repeated.
type simulation struct {
	*bench
	// holds has the jobs of each worker that lives.
	holds map[string][]*protocol.Job
	born  int
	// sent are all the completions so far, any of which may come again.
	sent []protocol.Completion
}

// TestSimulation takes -rapid.checks=N for more schedules, and -rapid.seed=N to repeat one.
func TestSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{bench: newBench(t, rapid.Bool().Draw(t, "cluster")), holds: map[string][]*protocol.Job{}}
		s.hire()
		s.hire()
		s.submitOne(t)
		t.Repeat(map[string]func(*rapid.T){
			"submit":  s.submitOne,
			"work":    s.work,
			"toil":    s.work,
			"labour":  s.work,
			"repeat":  s.repeatOne,
			"answer":  s.answerAll,
			"operate": s.operate,
			"review":  s.review,
			"finish":  s.finishJobs,
			"hello":   func(*rapid.T) { s.sayHello() },
			"wait":    func(t *rapid.T) { s.pass(rapid.SampledFrom([]time.Duration{time.Second, time.Hour}).Draw(t, "time")) },
			"kill":    s.killWorker,
			"":        s.deliver,
		})
		s.drain(t)
		s.audit()
	})
}

func (s *simulation) hire() {
	s.born++
	s.holds[fmt.Sprint("w", s.born)] = nil
	s.sayHello()
}

func (s *simulation) living() []string { return slices.Sorted(maps.Keys(s.holds)) }

func (s *simulation) submitOne(t *rapid.T) {
	if len(s.core.state.Pipelines) >= 4 {
		t.Skip()
	}
	sub := protocol.Submission{ID: fmt.Sprint("p", s.core.state.Seq), Definition: randomDefinition(t)}
	if rapid.Bool().Draw(t, "task") {
		sub.Definition.Task = &beads.Task{ID: sub.ID}
		for _, p := range s.core.state.Pipelines {
			if p.Task != nil {
				sub.Depends = append(sub.Depends, p.Task.ID)
			}
		}
	}
	submit := protocol.Submit{Worker: s.owner(rapid.SampledFrom(s.living()).Draw(t, "worker")), Pipelines: []protocol.Submission{sub}}
	if sub.Definition.Task == nil && oneIn(t, 3, "twins") { // They share a starting run.
		submit.Pipelines = append(submit.Pipelines, protocol.Submission{ID: sub.ID + "twin", Definition: sub.Definition})
	}
	if err := s.ask(protocol.Request{Submit: &submit}); err != nil {
		t.Fatalf("submit: %v", err)
	}
}

// work ends a few jobs, each before the next starts.
func (s *simulation) work(t *rapid.T) {
	for range rapid.IntRange(1, 6).Draw(t, "jobs") {
		busy := slices.DeleteFunc(s.living(), func(w string) bool { return len(s.holds[w]) == 0 })
		if len(busy) == 0 {
			return
		}
		worker := rapid.SampledFrom(busy).Draw(t, "worker")
		job := s.holds[worker][rapid.IntRange(0, len(s.holds[worker])-1).Draw(t, "job")]
		done := randomCompletion(t, job, s.now)
		done.Worker = worker
		s.sent = append(s.sent, done)
		s.pass(time.Millisecond)
		s.accept(t, done)
		s.deliver(t)
	}
}

// accept also checks that a result changes no other pipeline, but for those that wait for this one.
func (s *simulation) accept(t *rapid.T, done protocol.Completion) {
	before := len(s.core.out.events)
	s.step(completion(done))
	for _, e := range s.core.out.events[before:] {
		if e.Pipeline != done.Job.Pipeline && len(s.core.state.Pipeline(e.Pipeline).WaitsFor()) == 0 {
			t.Fatalf("a result of %s led to %s in %s", done.Job.Pipeline, e.Type, e.Pipeline)
		}
	}
}

func (s *simulation) repeatOne(t *rapid.T) {
	if len(s.sent) == 0 {
		t.Skip()
	}
	done, before := s.sent[rapid.IntRange(0, len(s.sent)-1).Draw(t, "completion")], s.core.state.Seq
	p, running := s.core.state.Pipeline(done.Job.Pipeline), false
	if b := p.Bead(done.Job.Step); b != nil && b.Active != nil {
		running = b.Active.Number == done.Job.Number
	}
	s.accept(t, done)
	if !running && s.core.state.Seq != before {
		t.Fatalf("the result of %v was accepted twice", done.Job)
	}
}

func (s *simulation) somePipeline(t *rapid.T) *fold.Pipeline {
	if len(s.core.state.Pipelines) == 0 {
		t.Skip()
	}
	return s.core.state.Pipelines[rapid.IntRange(0, len(s.core.state.Pipelines)-1).Draw(t, "pipeline")]
}

func (s *simulation) answerAll(t *rapid.T) {
	p := s.somePipeline(t)
	for _, ask := range p.OpenAsks() {
		answer := protocol.Answer{Pipeline: p.ID, Ask: ask.ID, Answer: beads.Answer{Action: rapid.SampledFrom(p.Actions(ask)).Draw(t, "action"), Token: "t"}}
		if answer.Answer.Action == beads.Reassign {
			answer.Answer.Agent = "second"
		}
		if rapid.IntRange(0, 4).Draw(t, "reload") == 4 {
			answer.Reload = new(p.Definition)
		}
		if open := ask.Open; open && answer.Answer.Action != beads.Abort || rapid.Bool().Draw(t, "means it") {
			if err := s.ask(protocol.Request{Answer: &answer}); err != nil && open && answer.Answer.Action != beads.Reassign {
				t.Fatalf("answer: %v", err)
			}
		}
	}
}

// operate does what an operator might. A refusal is as good as success here.
func (s *simulation) operate(t *rapid.T) {
	id, worker := s.somePipeline(t).ID, rapid.SampledFrom(s.living()).Draw(t, "worker")
	resume := protocol.Request{Adopt: &protocol.Adopt{Worker: s.owner(worker), Unpause: true}}
	requests := []protocol.Request{
		resume, resume, resume, {Pause: &protocol.Pause{Pipeline: id}}, {Release: &protocol.Release{Worker: worker}}, {Cancel: &protocol.Cancel{Pipeline: id}},
		{Interrupt: &protocol.Interrupt{Pipeline: id}}, {Interrupt: &protocol.Interrupt{Pipeline: id, Note: "otherwise"}},
	}
	_ = s.ask(requests[rapid.IntRange(0, len(requests)-1).Draw(t, "request")])
}

// review does with a pipeline what an operator might in the morning. Each request is sent twice, and the repeat must change nothing.
func (s *simulation) review(t *rapid.T) {
	p, worker := s.somePipeline(t), s.owner(rapid.SampledFrom(append(s.living(), "")).Draw(t, "worker"))
	merge := protocol.Request{Merge: mergeRequest(s.core.state, worker, p.ID)}
	revise := &protocol.Revise{Worker: worker, Pipeline: p.ID, Note: "again", Token: fmt.Sprint(s.core.state.Seq)}
	if rapid.Bool().Draw(t, "from") {
		revise.From = rapid.SampledFrom(p.Workflow.Steps).Draw(t, "step").ID
	}
	requests := []protocol.Request{merge, merge, merge, {Revise: revise}, {Revise: revise}}
	if p.Outcome != "" || oneIn(t, 4, "unfinished") {
		requests = append(requests, protocol.Request{Discard: &protocol.Discard{Pipelines: []string{p.ID}, Cascade: rapid.Bool().Draw(t, "cascade")}})
	}
	if p.Landed.Open() {
		byHand := rapid.SampledFrom([]beads.Landing{beads.Ready, beads.Merged, beads.Discarded}).Draw(t, "by hand")
		requests = append(requests, protocol.Request{Settle: settleRequest(p, byHand, beads.Result{Commit: "moved"})})
	}
	request := requests[rapid.IntRange(0, len(requests)-1).Draw(t, "request")]
	before := s.core.state.Seq
	if err := s.ask(request); err != nil && s.core.state.Seq != before {
		t.Fatalf("a request that was refused has changed something: %v", err)
	}
	before = s.core.state.Seq
	_ = s.ask(request)
	if s.core.state.Seq != before {
		t.Fatalf("a repeated request has changed something, after:\n%s", story(s.journal, p.ID))
	}
}

// finishJobs lets all work succeed for a while, so that pipelines get as far as a review.
func (s *simulation) finishJobs(t *rapid.T) {
	for range rapid.IntRange(1, 10).Draw(t, "rounds") {
		for _, worker := range s.living() {
			for _, job := range s.holds[worker] {
				s.step(completion{Worker: worker, Job: job.ID, Result: success(job)})
			}
		}
		s.obey(s.commit())
	}
}

func (s *simulation) sayHello() {
	for i, worker := range s.living() {
		h := hello{Worker: worker, Slots: simulatedSlots, Offer: protocol.Offer{Labels: []string{fmt.Sprint(i)}}}
		for _, job := range s.holds[worker] {
			h.Jobs = append(h.Jobs, job.ID)
		}
		s.step(h)
	}
}

func (s *simulation) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.step(tick{})
}

func (s *simulation) killWorker(t *rapid.T) {
	worker := rapid.SampledFrom(s.living()).Draw(t, "worker")
	delete(s.holds, worker)
	s.step(workerLost(worker))
	s.obey(s.commit())
	s.hire()
}

// deliver follows every action: the Router commits or crashes, and its orders may be lost.
func (s *simulation) deliver(t *rapid.T) {
	switch rapid.IntRange(0, 19).Draw(t, "fate") {
	case 19:
		s.restart()
		s.sayHello()
	case 18:
		s.commit()
	default:
		s.obey(s.commit())
	}
	for _, w := range s.core.workers {
		if len(w.jobs) > simulatedSlots {
			t.Fatalf("%d jobs run in %d slots", len(w.jobs), simulatedSlots)
		}
	}
}

func (s *simulation) obey(out output) {
	for _, o := range out.orders {
		jobs, lives := s.holds[o.worker]
		is := func(id protocol.JobID) func(*protocol.Job) bool {
			return func(job *protocol.Job) bool { return job.ID == id }
		}
		switch {
		case !lives:
		case o.Start != nil && !slices.ContainsFunc(jobs, is(o.Start.ID)):
			s.holds[o.worker] = append(jobs, o.Start)
		case o.Stop != nil && !slices.ContainsFunc(jobs, is(*o.Stop)):
			s.holds[o.worker] = append(jobs, &protocol.Job{ID: *o.Stop})
		case o.Confirm != nil:
			s.holds[o.worker] = slices.DeleteFunc(jobs, is(*o.Confirm))
		}
	}
}

// drain lets everything succeed from here on. Each pipeline must then end, or wait on an Ask.
func (s *simulation) drain(t *rapid.T) {
	if err := s.ask(protocol.Request{Adopt: &protocol.Adopt{Worker: s.owner(s.living()[0]), Unpause: true}}); err != nil {
		t.Fatalf("adopt: %v", err)
	}
	for rounds, idle := 0, 0; idle < 3; rounds++ {
		if rounds == 1000 {
			t.Fatalf("the work never ends")
		}
		s.obey(s.commit()) // The confirmations, before a hello lists their jobs again.
		s.sayHello()
		s.pass(24 * time.Hour)
		s.obey(s.commit())
		idle++
		for _, worker := range s.living() {
			for _, job := range s.holds[worker] {
				s.step(completion{Worker: worker, Job: job.ID, Result: success(job)})
				idle = 0
			}
		}
	}
	for _, p := range s.core.state.Pipelines {
		waits := len(p.OpenAsks()) > 0 || slices.ContainsFunc(p.After, func(id string) bool {
			earlier := s.core.state.Pipeline(id)
			return earlier.Outcome == "" || earlier.Undone
		})
		if p.CanMove() || p.Outcome == "" && !waits {
			t.Fatalf("%s is stuck, %s, after:\n%s", p.ID, p.State(), story(s.journal, p.ID))
		}
	}
}
