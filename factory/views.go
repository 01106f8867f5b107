package factory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

func viewPipelines(v site.View, selected []*fold.Pipeline) []Pipeline {
	return convert(selected, func(p *fold.Pipeline) Pipeline { return viewStanding(v, p) })
}

// showFates corrects the journal's landings by what git shows.
func showFates(views []Pipeline, fates map[string]landing.Fate) {
	for i := range views {
		views[i].showFate(fates)
	}
}

func (p *Pipeline) showFate(fates map[string]landing.Fate) {
	if fate, seen := fates[p.ID]; seen {
		p.Landing = fate.Landing
	}
}

// viewStanding is viewPipeline, with what only the other pipelines and the workers can tell.
func viewStanding(v site.View, p *fold.Pipeline) Pipeline {
	view := viewPipeline(p, v.StateOf(p))
	view.Stalled, view.Awaits = v.Stalled(p), describe.Awaited(v.State, p)
	return view
}

func viewPipeline(p *fold.Pipeline, state beads.PipelineState) Pipeline {
	view := Pipeline{ID: p.ID, Name: p.Called(), State: state, Branch: p.Branch(), URL: p.URL, Started: p.Started, Ended: p.Ended, Usage: p.Usage, Counts: p.Counts}
	view.OpenAsks, view.Landed, view.Proof = len(p.OpenAsks()), p.LastLanding().Landed, p.Proof()
	view.Task, view.Title, view.Goal, view.Landing = p.TaskID(), p.Title(), p.Goal(), p.Landed
	cycles := p.Cycles()
	for _, b := range p.Beads {
		if b.Lands() && (b.First == 0 && p.Merge == nil || b.State == beads.Done) {
			continue
		}
		bead := viewBead(p, b, cycles)
		view.Beads = append(view.Beads, bead)
		if bead.Cycles != (beads.Cycles{}) && b.State != beads.Pending && b.State != beads.Cancelled {
			view.Cycles = bead.Cycles
		}
	}
	return view
}

func viewBead(p *fold.Pipeline, b *fold.Bead, cycles map[string]beads.Cycles) Bead {
	view := Bead{Step: b.Step.ID, State: b.State, Agent: b.Agent(), Attempts: b.Executed, Usage: b.Usage(), Cycles: cycles[p.Top(b).Step.ID], Started: b.Since}
	view.Produced = slices.Clone(b.Produced())
	if unit := p.Unit(b); unit != nil {
		view.Unit = unit.ID
	}
	for _, j := range b.Jobs[b.LifeStart:] {
		view.Counts, view.Verdict = view.Counts.Add(j.Result.Counts), cmp.Or(j.Result.Verdict, view.Verdict)
		if b.State.Final() || b.State == beads.Paused {
			view.Ended = j.Ended
		}
	}
	return view
}

func viewAsks(state *fold.State, dir store.Dir, names []string) ([]Ask, error) {
	var err error
	selected := state.Pipelines // Those that are not loaded have no open Ask.
	if len(names) > 0 {
		selected, err = replica.Select(state, names)
	}
	views, history, open := map[uint64]Ask{}, state.History(), openByLikeness(state)
	for _, p := range selected {
		for _, a := range p.OpenAsks() {
			view := Ask{
				ID: a.ID, Kind: a.Kind, Opened: a.Opened, Pipeline: p.ID, Name: p.Called(), Step: a.Step,
				Task: p.TaskID(), Title: p.Title(), Goal: p.Goal(), Landing: p.Landed,
				Text: a.Text, Actions: p.Actions(a), FailureType: a.FailureType, Reason: a.Reason, Attempts: a.Attempts,
			}
			if a.Kind != beads.ApprovalAsk {
				view.Handoff = dir.Handoff(a.ID)
				view.Fingerprint, view.Alike, view.SeenBefore = a.Fingerprint, open[a.Likeness()]-1, history.Precedent(a.Fingerprint, time.Time{})
			}
			views[a.Seq] = view
		}
	}
	return inJournalOrder(views), err
}

func viewFailures(state *fold.State, filter FailureFilter) ([]Failure, error) {
	var names []string
	if filter.Pipeline != "" {
		names = []string{filter.Pipeline}
	}
	selected, err := replica.Select(state, names)
	views, history := map[uint64]Failure{}, state.History()
	for _, p := range selected {
		for _, b := range p.Beads {
			var before *fold.Job
			for _, a := range b.Jobs {
				if a.Decision == nil {
					continue
				}
				failure := a.Result.Failure
				view := Failure{
					Time: a.Ended, Pipeline: p.ID, Name: p.Called(), Step: b.Step.ID, Agent: a.Agent, Attempt: a.Attempt,
					Type: failure.Type, Fingerprint: failure.Fingerprint, Error: failure.Error, Response: a.Decision.Response, Usage: a.Result.Usage,
					Recovered: b.State == beads.Done,
				}
				if filter.admits(view) {
					view.Compared, view.SeenBefore = slices.Clone(failure.Compared), history.Precedent(failure.Fingerprint, a.Ended)
					view.Differs = difference(before, failure)
					views[a.Seq] = view
				}
				if a.Attempt > 0 {
					before = a
				}
			}
		}
	}
	return inJournalOrder(views), err
}

// difference returns nil if no job has failed before.
func difference(before *fold.Job, later *escalation.Failure) *Difference {
	if before == nil {
		return nil
	}
	earlier := before.Result.Failure
	d := &Difference{Attempt: before.Attempt, Same: earlier.Fingerprint == later.Fingerprint}
	only := func(a, b *escalation.Failure) []string {
		lines := slices.DeleteFunc(slices.Clone(a.Compared), func(line string) bool { return slices.Contains(b.Compared, line) })
		if a.Type != b.Type {
			return slices.Insert(lines, 0, "type: "+string(a.Type))
		}
		return lines
	}
	if !d.Same {
		d.Gone, d.New = only(earlier, later), only(later, earlier)
	}
	return d
}

func (f FailureFilter) admits(failure Failure) bool {
	return (f.Step == "" || f.Step == failure.Step) && (f.Type == "" || f.Type == failure.Type) && !failure.Time.Before(f.Since)
}

func inJournalOrder[T any](bySeq map[uint64]T) []T {
	var ordered []T
	for _, seq := range slices.Sorted(maps.Keys(bySeq)) {
		ordered = append(ordered, bySeq[seq])
	}
	return ordered
}
