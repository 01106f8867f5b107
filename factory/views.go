package factory

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
)

// question asks for a view of the state. It is answered in the process that
// hosts the Router. One field is set.
type question struct {
	Pipelines *selection     `json:",omitempty"`
	Asks      *selection     `json:",omitempty"`
	Failures  *FailureFilter `json:",omitempty"`
	Causes    *FailureFilter `json:",omitempty"`
	Report    *ReportOptions `json:",omitempty"`
	Board     *uint64        `json:",omitempty"`
	Audiences bool           `json:",omitempty"`
	Usage     *time.Time     `json:",omitempty"`
	Page      *pageRequest   `json:",omitempty"`
	Arrivals  string         `json:",omitempty"`
	Snapshot  *lookup        `json:",omitempty"`
	Detail    *lookup        `json:",omitempty"`
	Hourly    *time.Time     `json:",omitempty"`
	Recent    bool           `json:",omitempty"`
	LastSeq   bool           `json:",omitempty"`
}

// selection names pipelines. With no names it is all of them.
type selection struct{ Names []string }

// lookup names a pipeline, or an Ask.
type lookup struct {
	Name  string
	IsAsk bool
}

// snapshot is the whole state of one pipeline, and the id of the Ask looked for.
type snapshot struct {
	Pipeline *fold.Pipeline
	Ask      string
}

// query returns the answer to q, which must be a T.
func query[T any](ctx context.Context, f *Factory, q question) (answer T, err error) {
	if !f.exists() {
		value, err := f.answerQuestion(&fold.State{}, q)
		answer, _ = value.(T)
		return answer, err
	}
	data, err := json.Marshal(q)
	if err != nil {
		return answer, err
	}
	err = f.ask(ctx, protocol.Request{View: (*json.RawMessage)(&data)}, &answer)
	return answer, err
}

func (f *Factory) snapshot(ctx context.Context, pipeline string) (*fold.Pipeline, error) {
	found, err := query[snapshot](ctx, f, question{Snapshot: &lookup{Name: pipeline}})
	return found.Pipeline, err
}

// view is the Router's end of query.
func (f *Factory) view(state *fold.State, unmet func(*fold.Pipeline, *fold.Bead) string, data []byte) (any, error) {
	var q question
	if err := json.Unmarshal(data, &q); err != nil {
		return nil, err
	}
	answer, err := f.answerQuestion(state, q)
	pipelines, _ := answer.([]Pipeline)
	if recent, ok := answer.(Recent); ok {
		pipelines = recent.Pipelines
	}
	if f.OnCluster() {
		for i, view := range pipelines {
			pipelines[i].Stalled = stalled(state.Pipeline(view.ID), unmet)
		}
	}
	if detail, ok := answer.(Detail); ok && err == nil && f.OnCluster() {
		detail.Stalled = stalled(state.Pipeline(detail.ID), unmet)
		return detail, nil
	}
	return answer, err
}

// stalled says why a step of p that could start has no worker, or returns "".
func stalled(p *fold.Pipeline, unmet func(*fold.Pipeline, *fold.Bead) string) string {
	for _, b := range p.Ready(time.Now()) {
		if why := unmet(p, b); why != "" {
			return b.Step.ID + ": " + why
		}
	}
	return ""
}

func (f *Factory) answerQuestion(state *fold.State, q question) (any, error) {
	switch {
	case q.Pipelines != nil:
		return viewPipelines(state, q.Pipelines.Names)
	case q.Asks != nil:
		return f.viewAsks(state, q.Asks.Names)
	case q.Failures != nil:
		return viewFailures(state, *q.Failures)
	case q.Causes != nil:
		return viewCauses(state, *q.Causes)
	case q.Report != nil:
		return f.viewReport(state, q.Report.Since)
	case q.Board != nil:
		return notify.BoardOf(state, *q.Board), nil
	case q.Audiences:
		return viewAudiences(state), nil
	case q.Usage != nil:
		return viewUsage(state, *q.Usage), nil
	case q.Detail != nil:
		return viewDetail(state, q.Detail.Name)
	case q.Hourly != nil:
		return viewHourly(state, *q.Hourly), nil
	case q.Recent:
		return viewRecent(state), nil
	case q.LastSeq:
		return state.Seq, nil
	case q.Page != nil:
		found, err := findAsk(state, q.Page.Ask)
		if err != nil {
			return nil, err
		}
		return q.Page.render(state, found.Pipeline), nil
	case q.Arrivals != "":
		return viewArrivals(state, q.Arrivals), nil
	case q.Snapshot != nil && q.Snapshot.IsAsk:
		return findAsk(state, q.Snapshot.Name)
	case q.Snapshot != nil:
		p, err := findPipeline(state, q.Snapshot.Name)
		return snapshot{Pipeline: p}, err
	default:
		return nil, errors.New("the running factory does not know this question; it may be an older version")
	}
}

func viewPipelines(state *fold.State, names []string) ([]Pipeline, error) {
	selected, err := selectPipelines(state, names)
	var views []Pipeline
	for _, p := range selected {
		views = append(views, viewPipeline(p, state.StateOf(p)))
	}
	return views, err
}

func viewPipeline(p *fold.Pipeline, state beads.PipelineState) Pipeline {
	view := Pipeline{ID: p.ID, Name: p.Workflow.Name, State: state, Branch: p.Branch(), URL: p.URL, Started: p.Started, Ended: p.Ended, Usage: p.Usage, Counts: p.Counts}
	if view.OpenAsks = len(p.OpenAsks()); p.Task != nil {
		view.Task = p.Task.ID
	}
	cycles := p.Cycles()
	for _, b := range p.Beads {
		if b.Lands() && (b.Executed == 0 || b.State == beads.Done) {
			continue
		}
		bead := viewBead(p, b, cycles)
		if view.Beads = append(view.Beads, bead); bead.Cycles != (beads.Cycles{}) && b.State != beads.Pending && b.State != beads.Cancelled {
			view.Cycles = bead.Cycles
		}
	}
	return view
}

func viewBead(p *fold.Pipeline, b *fold.Bead, cycles map[string]beads.Cycles) Bead {
	view := Bead{Step: b.Step.ID, State: b.State, Agent: b.Agent(), Attempts: b.Executed, Usage: b.Usage(), Cycles: cycles[p.Top(b).Step.ID], Started: b.Since}
	if unit := p.Unit(b); unit != nil {
		view.Unit = unit.ID
	}
	for _, j := range b.Jobs[b.LifeStart:] {
		if view.Counts = view.Counts.Add(j.Result.Counts); len(j.Result.Produced) > 0 {
			view.Produced = j.Result.Produced
		}
		if b.State.Final() || b.State == beads.Paused {
			view.Ended = j.Ended
		}
	}
	return view
}

func (f *Factory) viewAsks(state *fold.State, names []string) ([]Ask, error) {
	var err error
	selected := state.Pipelines // Those that are not loaded have no open Ask.
	if len(names) > 0 {
		selected, err = selectPipelines(state, names)
	}
	views, history, open := map[uint64]Ask{}, state.History(), openByFingerprint(state)
	for _, p := range selected {
		for _, a := range p.OpenAsks() {
			view := Ask{
				ID: a.ID, Kind: a.Kind, Opened: a.Opened, Pipeline: p.ID, Name: p.Workflow.Name, Step: a.Step,
				Text: a.Text, Actions: p.Actions(a), FailureType: a.FailureType, Reason: a.Reason, Attempts: a.Attempts,
			}
			if a.Kind != beads.ApprovalAsk {
				view.Handoff = f.store.Handoff(a.ID)
				view.Fingerprint, view.Alike, view.SeenBefore = a.Fingerprint, open[a.Fingerprint]-1, history.Precedent(a.Fingerprint, time.Time{})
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
	selected, err := selectPipelines(state, names)
	views, history := map[uint64]Failure{}, state.History()
	for _, p := range selected {
		for _, b := range p.Beads {
			for _, a := range b.Jobs {
				if a.Decision == nil {
					continue
				}
				failure := a.Result.Failure
				view := Failure{
					Time: a.Ended, Pipeline: p.ID, Name: p.Workflow.Name, Step: b.Step.ID, Agent: a.Agent, Attempt: a.Attempt,
					Type: failure.Type, Fingerprint: failure.Fingerprint, Error: failure.Error, Response: a.Decision.Response, Usage: a.Result.Usage,
					Recovered: b.State == beads.Done,
				}
				if filter.admits(view) {
					view.Compared, view.SeenBefore = failure.Compared, history.Precedent(failure.Fingerprint, a.Ended)
					views[a.Seq] = view
				}
			}
		}
	}
	return inJournalOrder(views), err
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
