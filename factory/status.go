package factory

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Pipeline is where one run of a workflow stands.
type Pipeline struct {
	ID, Name string
	// Task is the id of the one that it does, or "".
	Task string
	// Title is that task's, and Goal is the pipeline's input of that name. Either may be "".
	Title, Goal string `json:",omitzero"`
	// Landing is what has become of its work, by the factory's doing or the user's.
	Landing beads.Landing `json:",omitzero"`
	// Awaits says which tasks it waits for, or is "".
	Awaits string `json:",omitzero"`
	// Branch is "" in a shared workspace, and URL that of its pull request, if any.
	Branch, URL string
	State       beads.PipelineState
	// Landed reports that its work was merged or became a pull request, which a late cancel cannot stop.
	Landed bool `json:",omitzero"`
	// Stalled says, on a cluster, why a step that could start has no worker.
	Stalled string
	// Ended is zero until it is completed or aborted.
	Started, Ended time.Time
	// Usage is zero if no attempt reported any.
	Usage  meter.Usage
	Counts beads.Counts
	// Cycles are those of the last step that it has reached in a loop of rework.
	Cycles beads.Cycles
	// Beads include the landing only while that is under way or in trouble.
	Beads []Bead
	// OpenAsks counts those that wait for an answer.
	OpenAsks int
	// Proof is nil until a step whose checks are tested has ended.
	Proof *beads.Proof `json:",omitzero"`
}

// Label names the pipeline for people, on one printable line: its name, and its task or its goal.
func (p Pipeline) Label() string { return fold.Label(p.Name, p.Task, p.Title, p.Goal) }

// Bead is where one step of a pipeline stands.
type Bead struct {
	Step  string
	State beads.BeadState
	// Agent is "" for a step that has none.
	Agent string `json:",omitzero"`
	// Attempts counts all its executions.
	Attempts int `json:",omitzero"`
	// Usage leaves out that of its children, which are beads of their own.
	Usage meter.Usage `json:",omitzero"`
	// Unit is the id of the one that it works on, or "".
	Unit   string       `json:",omitzero"`
	Cycles beads.Cycles `json:",omitzero"`

	// The rest starts afresh when rework resets the step.

	// Started is when its first job did, and Ended when its last did, if no other is due.
	Started, Ended time.Time    `json:",omitzero"`
	Counts         beads.Counts `json:",omitzero"`
	// Produced lists the declared files that it has written.
	Produced []string `json:",omitzero"`
	// Verdict is the last that its gate has given, or "".
	Verdict string `json:",omitzero"`
}

// Ask is a question that waits for the operator.
type Ask struct {
	ID     string
	Kind   beads.AskKind
	Opened time.Time
	// Pipeline is the pipeline's id, and Name its name.
	Pipeline, Name, Step string
	// Task, Title, Goal and Landing are its pipeline's.
	Task, Title, Goal string        `json:",omitzero"`
	Landing           beads.Landing `json:",omitzero"`
	// Text is the error, or the question.
	Text    string
	Actions []beads.Action

	// The rest is zero for an approval.

	FailureType escalation.Type
	Reason      escalation.Reason
	// Attempts counts those of the round that has just ended.
	Attempts int
	// Handoff is the path of a Markdown page with the whole story.
	Handoff string
	// Fingerprint is its failure's, and Alike counts the other open Asks of its group in [GroupAsks].
	Fingerprint string
	Alike       int
	// SeenBefore is how that failure has been dealt with, or nil.
	SeenBefore *beads.Resolution
}

// Label is that of its pipeline.
func (a Ask) Label() string { return fold.Label(a.Name, a.Task, a.Title, a.Goal) }

// Failure is one failed attempt.
type Failure struct {
	Time time.Time
	// Pipeline is the pipeline's id, and Name its name.
	Pipeline, Name, Step, Agent string
	// Attempt counts all of the step's executions, from 1. It is 0 for one that was refused before it started.
	Attempt            int
	Type               escalation.Type
	Fingerprint, Error string
	// Compared is a bounded account of what went into the fingerprint.
	Compared []string
	// Differs compares it with the step's failure before, and is nil for the first.
	Differs *Difference
	// SeenBefore is how it had been dealt with before it came again, or nil.
	SeenBefore *beads.Resolution
	// Response is what was done about it.
	Response escalation.Response
	// Recovered reports that the step has since been done.
	Recovered bool
	Usage     meter.Usage
}

// Difference is how a failure differs from an earlier one.
type Difference struct {
	// Attempt is the earlier failure's attempt.
	Attempt int
	// Same reports that the two count as the same error.
	Same bool
	// Gone are the compared lines that only the earlier failure has, and New those that only the later one has.
	Gone, New []string
}

// FailureFilter picks failures. A zero field lets all through.
type FailureFilter struct {
	Pipeline, Step string
	Type           escalation.Type
	Since          time.Time
}

// Pipelines returns the named pipelines, or with no name all of them, oldest
// first. A name is an id, a unique prefix of one, or a workflow's name, which
// stands for the newest pipeline so named.
func (f *Factory) Pipelines(ctx context.Context, names ...string) ([]Pipeline, error) {
	var branches []inspect.Finished
	views, err := site.Read(ctx, f.site.Client, func(v site.View) ([]Pipeline, error) {
		selected, err := replica.Select(v.State, names)
		branches = inspect.Unsettled(selected)
		return viewPipelines(v, selected), err
	})
	showFates(views, inspect.Fates(ctx, f.site, branches))
	return views, err
}

// some is Pipelines, except that no names give no pipelines.
func (f *Factory) some(ctx context.Context, names []string) ([]Pipeline, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return f.Pipelines(ctx, names...)
}

func (f *Factory) one(ctx context.Context, name string) (Pipeline, error) {
	found, err := f.Pipelines(ctx, name)
	if err != nil {
		return Pipeline{}, err
	}
	return found[0], nil
}

// Asks returns the open Asks of the named pipelines, or of all, oldest first.
func (f *Factory) Asks(ctx context.Context, pipelines ...string) ([]Ask, error) {
	defer f.site.Client.StayConnected(ctx)()
	asks, err := site.Read(ctx, f.site.Client, func(v site.View) ([]Ask, error) { return viewAsks(v.State, f.site.Store, pipelines) })
	if err != nil {
		return nil, err
	}
	for _, ask := range asks {
		if ask.Handoff == "" {
			continue
		}
		if err := f.site.Transport.FetchHandoff(ctx, ask.ID); err != nil {
			return asks, err
		}
	}
	return asks, nil
}

// Failures returns failed attempts, oldest first, those that were recovered from too.
func (f *Factory) Failures(ctx context.Context, filter FailureFilter) ([]Failure, error) {
	if err := filter.validate(); err != nil {
		return nil, err
	}
	return site.Read(ctx, f.site.Client, func(v site.View) ([]Failure, error) { return viewFailures(v.State, filter) })
}

func (f FailureFilter) validate() error {
	if f.Type != "" && !f.Type.Known() {
		return protocol.Invalidf("unknown failure type %q%s", f.Type, text.Choices(string(f.Type), escalation.Types()))
	}
	return nil
}
