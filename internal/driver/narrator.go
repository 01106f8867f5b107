package driver

import (
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Listener is told what a driver's pipelines do. No two of its functions are
// called at once, and none may keep the pipeline that it is given.
type Listener struct {
	// OnEvent gets each event once, in order, with its pipeline and that one's
	// cycles of rework just after it. For a rework, which resets the step that
	// it is about, they are as they were just before.
	OnEvent func(e beads.Event, p *fold.Pipeline, cycles map[string]beads.Cycles)
	// OnOutput may be nil. It gets a job's output between the events of that job's start and end.
	OnOutput func(protocol.Batch)
	// OnEnd gets a pipeline that has ended, after its last event.
	OnEnd func(*fold.Pipeline)
}

// maxEarly bounds the bytes of output that wait for their jobs' starts to be read.
const maxEarly = 16 << 20

// narrator folds each followed pipeline's events for itself. So it can say where
// a step stood at each event, however far the Router has gone on, and can put
// each job's output between that job's start and its end.
type narrator struct {
	listener Listener
	stories  map[string]*story
	// early holds batches whose job's start has not been read yet, and earlySize counts their bytes.
	early     map[protocol.JobID][]earlyBatch
	earlySize int
}

type earlyBatch struct {
	protocol.Batch
	size int
}

func newNarrator() *narrator {
	return &narrator{stories: map[string]*story{}, early: map[protocol.JobID][]earlyBatch{}}
}

// tell hands on an event, and the output that has waited for it.
func (n *narrator) tell(e beads.Event) error {
	if e.Type == beads.PipelineStarted {
		n.stories[e.Pipeline] = &story{}
	}
	s := n.stories[e.Pipeline]
	if s == nil {
		return fmt.Errorf("follow the pipeline %s: its start is not in the journal", e.Pipeline)
	}
	if e.Type == beads.StepReworked {
		n.listener.OnEvent(e, s.pipeline(), s.currentCycles())
	}
	if err := s.apply(e); err != nil {
		return err
	}
	p := s.pipeline()
	if e.Type != beads.StepReworked {
		n.listener.OnEvent(e, p, s.currentCycles())
	}

	job := protocol.JobID{Pipeline: p.ID, Step: e.Step, Number: p.Jobs}
	for _, batch := range n.early[job] {
		n.earlySize -= batch.size
		if n.listener.OnOutput != nil {
			n.listener.OnOutput(batch.Batch)
		}
	}
	delete(n.early, job)

	last := e.Type == beads.PipelineCompleted || e.Type == beads.PipelineAborted || e.Type == beads.AttemptCancelled
	if last && p.Outcome != "" && !p.CanMove() {
		n.listener.OnEnd(p)
	}
	if e.Type == beads.PipelineCompleted && !p.CanMove() { // Should it be reopened, its past is read again.
		delete(n.stories, p.ID)
	}
	return nil
}

// hear hands on a batch of output if its job is known to be running, and keeps it if that is yet to come.
func (n *narrator) hear(batch protocol.Batch, size int) {
	job := batch.Job
	if s := n.stories[job.Pipeline]; s != nil && job.Number <= s.pipeline().Jobs {
		if b := s.pipeline().Bead(job.Step); b != nil && b.Active != nil && b.Active.Number == job.Number {
			n.listener.OnOutput(batch)
		}
	} else if n.earlySize < maxEarly {
		n.early[job] = append(n.early[job], earlyBatch{batch, size})
		n.earlySize += size
	}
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
	if e.Type == beads.StepReworked || e.Type == beads.PipelineReloaded || e.Type == beads.AskAnswered || e.Type == beads.PipelineReopened {
		s.cycles = nil
	}
	return nil
}

func (s *story) currentCycles() map[string]beads.Cycles {
	if s.cycles == nil {
		s.cycles = s.pipeline().Cycles()
	}
	return s.cycles
}
