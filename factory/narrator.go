package factory

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// maxEarly bounds the bytes of output that wait for their jobs' starts to be read.
const maxEarly = 16 << 20

// narrator folds the followed pipelines' events for itself. So it can say where
// a step stood at each event, however far the Router has gone on, and can put
// each job's output between that job's start and its end.
type narrator struct {
	stories map[string]*story
	// early holds batches whose job's start has not been read yet.
	early     map[protocol.JobID][]earlyBatch
	earlySize int
	// untold is the rest of a commit that was read just as the connection was lost.
	untold []beads.Event
}

type earlyBatch struct {
	outputs []Output
	size    int
}

// story is one pipeline, as far as it has been read.
type story struct {
	state fold.State
	// cycles is nil when it has to be worked out again.
	cycles map[string]beads.Cycles
}

func (s *story) pipeline() *fold.Pipeline { return s.state.Pipelines[0] }

func (s *story) apply(e beads.Event) error {
	e.Seq = s.state.Seq + 1 // The other pipelines' events are not among these.
	if err := s.state.Apply(e); err != nil {
		return fmt.Errorf("follow the pipeline %s: %w", e.Pipeline, err)
	}
	if e.Type == beads.StepReworked || e.Type == beads.PipelineReloaded || e.Type == beads.AskAnswered {
		s.cycles = nil
	}
	return nil
}

// bead returns nil for an event of no step.
func (s *story) bead(step string) *Bead {
	p := s.pipeline()
	if p.Bead(step) == nil {
		return nil
	}
	if s.cycles == nil {
		s.cycles = p.Cycles()
	}
	return new(viewBead(p, p.Bead(step), s.cycles))
}

// recall reads the past of the pipelines that were resumed: all before the event numbered until.
func (f follower) recall(ctx context.Context, conn *nats.Conn, until uint64) error {
	stories := map[string]*story{}
	untold := func(id string) bool { return f.has(id) && f.stories[id] == nil }
	err := f.factory.cache().Recall(ctx, conn, f.factory.subjects, untold, until, func(e beads.Event) error {
		if e.Type == beads.PipelineStarted {
			stories[e.Pipeline] = &story{}
		}
		if s := stories[e.Pipeline]; s != nil {
			return s.apply(e)
		}
		return nil
	})
	if err == nil {
		maps.Copy(f.stories, stories)
	}
	return err
}

// tell hands on an event, and the output that has waited for it.
func (f follower) tell(e beads.Event) error {
	if e.Type == beads.PipelineStarted {
		f.stories[e.Pipeline] = &story{}
	}
	s, event := f.stories[e.Pipeline], f.factory.describe(e)
	if s == nil {
		return fmt.Errorf("follow the pipeline %s: its start is not in the journal", e.Pipeline)
	}
	if e.Type == beads.StepReworked { // It resets the step that it is about.
		event.Bead = s.bead(e.Step)
	}
	if err := s.apply(e); err != nil {
		return err
	}
	if event.Bead == nil {
		event.Bead = s.bead(e.Step)
	}
	if f.opts.OnEvent != nil {
		f.opts.OnEvent(event)
	}

	p := s.pipeline()
	job := protocol.JobID{Pipeline: p.ID, Step: e.Step, Number: p.Jobs}
	for _, batch := range f.early[job] {
		f.earlySize -= batch.size
		f.show(batch.outputs)
	}
	delete(f.early, job)

	last := e.Type == beads.PipelineCompleted || e.Type == beads.PipelineAborted || e.Type == beads.AttemptCancelled
	if last && p.Outcome != "" && !p.CanMove() && f.opts.OnEnd != nil {
		f.opts.OnEnd(viewPipeline(p, p.Outcome))
	}
	if e.Type == beads.PipelineCompleted { // Nothing follows it.
		delete(f.stories, p.ID)
	}
	return nil
}

// hear hands on a batch of output if its job is known to be running, and keeps it if that is yet to come.
func (f follower) hear(msg *nats.Msg) {
	if f.opts.OnOutput == nil || !f.has(strings.TrimPrefix(msg.Subject, f.factory.subjects.Output(""))) {
		return
	}
	job, outputs := decodeOutputs(msg)
	if s := f.stories[job.Pipeline]; s != nil && job.Number <= s.pipeline().Jobs {
		if b := s.pipeline().Bead(job.Step); b != nil && b.Active != nil && b.Active.Number == job.Number {
			f.show(outputs)
		}
	} else if f.earlySize < maxEarly {
		f.early[job] = append(f.early[job], earlyBatch{outputs, len(msg.Data)})
		f.earlySize += len(msg.Data)
	}
}

func (f follower) show(outputs []Output) {
	for _, o := range outputs {
		if f.opts.OnOutput != nil {
			f.opts.OnOutput(o)
		}
	}
}

// interleave hears output until stop is called. Between two batches, between
// calls a function, once all that had arrived has been heard.
//
// A job's output is sent before its completion, so it has arrived by the time
// that the commit of its end has.
func (f follower) interleave() (between func(func()), stop func()) {
	turns, done := make(chan func()), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case msg := <-f.batches:
				f.hear(msg)
			case turn, open := <-turns:
				if !open {
					return
				}
				for range len(f.batches) {
					f.hear(<-f.batches)
				}
				turn()
				done <- struct{}{}
			}
		}
	}()
	return func(turn func()) { turns <- turn; <-done }, func() { close(turns); <-done }
}
