package fold

import (
	"cmp"

	"github.com/ralphfactory/ralph-factory/beads"
)

// Dependants returns the pipelines that come after p, oldest first. Those that have ended may not be loaded.
func (s *State) Dependants(p *Pipeline) []*Pipeline { return s.dependants[p.ID] }

// Ordinal counts the pipelines that were started before a task's pipeline. A list's tasks are started in order of priority.
func (s *State) Ordinal(p *Pipeline) int { return s.ordinals[p.ID] }

// StateOf is [Pipeline.State], except that a pipeline which waits for others stands as they do.
func (s *State) StateOf(p *Pipeline) beads.PipelineState {
	if !p.waitsForOthers() {
		return p.State()
	}
	if s.awaited == nil || s.awaitedAt != s.Seq {
		s.awaited, s.awaitedAt = map[*Pipeline]beads.PipelineState{}, s.Seq
	}
	if state := s.liveliest(p); state != "" {
		return state
	}
	return p.State()
}

func (p *Pipeline) waitsForOthers() bool { return p.Blocked && !p.PausedByHand && p.Outcome == "" }

// liveliest returns running if p, or a pipeline that it waits for, is running, or else interrupted if one is that, or else "".
func (s *State) liveliest(p *Pipeline) (state beads.PipelineState) {
	if !p.waitsForOthers() {
		if own := p.State(); own == beads.PipelineIsRunning || own == beads.PipelineIsInterrupted {
			return own
		}
		return ""
	}
	if known, ok := s.awaited[p]; ok {
		return known
	}
	for _, id := range p.WaitsFor() {
		if theirs := s.liveliest(s.byID[id]); theirs != "" && state != beads.PipelineIsRunning {
			state = theirs
		}
	}
	s.awaited[p] = state
	return state
}

// Having returns the pipeline that a task of a list has already, or nil. The task may be nil. Alias is another id for it, or "".
func (s *State) Having(task *beads.Task, alias string) *Pipeline {
	if task == nil {
		return nil
	}
	p := s.Doing(task.Source, task.ID)
	if p != nil && p.Outcome != "" && p.Renewed(task) {
		p = nil
	}
	if p == nil && alias != "" {
		return s.Doing(task.Source, alias)
	}
	return p
}

// Renewed reports whether someone has asked anew for the task of an ended pipeline: a new
// list has given its id to another title, or its issue has been labelled again since.
func (p *Pipeline) Renewed(task *beads.Task) bool {
	if task.URL == "" {
		return p.Task.Title != task.Title
	}
	return !p.Landed.Open() && task.Vouched.After(cmp.Or(p.Pull.Ended, p.Ended))
}

// Latest returns the last pipeline that was started for a task, whatever has become of it, or nil.
func (s *State) Latest(task *beads.Task) *Pipeline {
	all := s.byTask[taskKey{task.Source, task.ID}]
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1].whole()
}
