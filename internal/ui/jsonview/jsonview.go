// Package jsonview is the JSON that users' programs read. Fields are added,
// never changed. What is unknown or does not apply is null.
package jsonview

import (
	"encoding/json"
	"io"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/meter"
)

type pipeline struct {
	ID          string              `json:"id"`
	Name        string              `json:"name"`
	State       beads.PipelineState `json:"state"`
	Started     time.Time           `json:"started"`
	Ended       *time.Time          `json:"ended"`
	Branch      *string             `json:"branch"`
	PR          *string             `json:"pr"`
	Task        *string             `json:"task"`
	Title       *string             `json:"title"`
	Goal        *string             `json:"goal"`
	Landing     *beads.Landing      `json:"landing"`
	Awaits      *string             `json:"awaits"`
	Stalled     *string             `json:"stalled"`
	Proof       *proof              `json:"proof"`
	Usage       usage               `json:"usage"`
	MCPRestarts int                 `json:"mcp_restarts"`
	cycles
	Beads []bead `json:"beads"`
}

type usage struct {
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	CachedTokens *int64   `json:"cached_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
	// KnownCostUSD is as much of the cost as is known.
	KnownCostUSD *float64 `json:"known_cost_usd"`
	// NotionalUSD is the part of that which a subscription covers.
	NotionalUSD float64 `json:"notional_usd,omitempty"`
}

func usageOf(u meter.Usage) (view usage) {
	if u != (meter.Usage{}) {
		view = usage{&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, u.CostUSD, u.CostUSD, u.NotionalUSD}
	}
	if u.Partial {
		view.CostUSD = nil
	}
	return view
}

type bead struct {
	Step     string          `json:"step"`
	State    beads.BeadState `json:"state"`
	Agent    *string         `json:"agent"`
	Attempts int             `json:"attempts"`
	Usage    usage           `json:"usage"`
	cycles
}

type cycles struct {
	Dev      *cycle `json:"dev"`
	Analysis *cycle `json:"analysis"`
}

type cycle struct {
	Pass int `json:"pass"`
	Cap  int `json:"cap"`
}

func cyclesOf(c beads.Cycles) cycles { return cycles{orNull(cycle(c.Dev)), orNull(cycle(c.Analysis))} }

// Pipelines writes the array of status --json.
func Pipelines(w io.Writer, pipelines []factory.Pipeline) error {
	return writeArray(w, pipelines, pipelineOf)
}

// Pipeline writes one element of status --json.
func Pipeline(w io.Writer, p factory.Pipeline) error { return encoder(w).Encode(pipelineOf(p)) }

func pipelineOf(p factory.Pipeline) pipeline {
	view := pipeline{
		ID: p.ID, Name: p.Name, State: p.State, Started: p.Started, Ended: orNull(p.Ended),
		Usage: usageOf(p.Usage), MCPRestarts: p.Counts.MCPRestarts, cycles: cyclesOf(p.Cycles),
		Branch: orNull(p.Branch), PR: orNull(p.URL), Task: orNull(p.Task), Stalled: orNull(p.Stalled), Proof: proofOf(p.Proof),
		Title: orNull(p.Title), Goal: orNull(p.Goal), Landing: orNull(p.Landing), Awaits: orNull(p.Awaits),
	}
	for _, b := range p.Beads {
		view.Beads = append(view.Beads, bead{b.Step, b.State, orNull(b.Agent), b.Attempts, usageOf(b.Usage), cyclesOf(b.Cycles)})
	}
	return view
}

type ask struct {
	ID          string             `json:"id"`
	Kind        beads.AskKind      `json:"kind"`
	Time        time.Time          `json:"time"`
	Pipeline    string             `json:"pipeline"`
	Name        string             `json:"name"`
	Task        *string            `json:"task"`
	Title       *string            `json:"title"`
	Goal        *string            `json:"goal"`
	Landing     *beads.Landing     `json:"landing"`
	Step        string             `json:"step"`
	FailureType *escalation.Type   `json:"failure_type"`
	Reason      *escalation.Reason `json:"reason"`
	Why         *string            `json:"why"`
	Error       *string            `json:"error"`
	Question    *string            `json:"question"`
	Attempts    *int               `json:"attempts"`
	Actions     []beads.Action     `json:"actions"`
	Handoff     *string            `json:"handoff"`
	Fingerprint *string            `json:"fingerprint"`
	Alike       int                `json:"alike"`
	SeenBefore  *resolution        `json:"seen_before"`
}

// Asks writes the array of asks --json.
func Asks(w io.Writer, asks []factory.Ask) error {
	return writeArray(w, asks, askOf)
}

func askOf(a factory.Ask) ask {
	view := ask{
		ID: a.ID, Kind: a.Kind, Time: a.Opened, Pipeline: a.Pipeline, Name: a.Name, Step: a.Step,
		Task: orNull(a.Task), Title: orNull(a.Title), Goal: orNull(a.Goal), Landing: orNull(a.Landing),
		FailureType: orNull(a.FailureType), Reason: orNull(a.Reason),
		Actions: a.Actions, Handoff: orNull(a.Handoff),
		Fingerprint: orNull(a.Fingerprint), Alike: a.Alike, SeenBefore: resolutionOf(a.SeenBefore),
	}
	if a.Kind != beads.ApprovalAsk {
		view.Error, view.Attempts, view.Why = &a.Text, &a.Attempts, new(handoff.Why(a.FailureType, a.Reason, a.Attempts))
	}
	if a.Kind != beads.FailureAsk {
		view.Question = &a.Text
	}
	return view
}

type failure struct {
	Time        time.Time           `json:"time"`
	Pipeline    string              `json:"pipeline"`
	Name        string              `json:"name"`
	Step        string              `json:"step"`
	Agent       *string             `json:"agent"`
	Attempt     *int                `json:"attempt"`
	FailureType escalation.Type     `json:"failure_type"`
	Fingerprint string              `json:"fingerprint"`
	Error       string              `json:"error"`
	Response    escalation.Response `json:"response"`
	Usage       usage               `json:"usage"`
	Compared    []string            `json:"compared"`
	SeenBefore  *resolution         `json:"seen_before"`
	Differs     *difference         `json:"differs,omitempty"`
}

type difference struct {
	Attempt int      `json:"attempt"`
	Same    bool     `json:"same"`
	Gone    []string `json:"gone,omitempty"`
	New     []string `json:"new,omitempty"`
}

// Failures writes the array of failures --json.
func Failures(w io.Writer, failures []factory.Failure) error {
	return writeArray(w, failures, func(f factory.Failure) failure {
		return failure{
			f.Time, f.Pipeline, f.Name, f.Step, orNull(f.Agent), orNull(f.Attempt), f.Type, f.Fingerprint, f.Error, f.Response, usageOf(f.Usage),
			f.Compared, resolutionOf(f.SeenBefore), (*difference)(f.Differs),
		}
	})
}

type event struct {
	Seq         uint64           `json:"seq"`
	Time        time.Time        `json:"time"`
	Pipeline    *string          `json:"pipeline"`
	Step        *string          `json:"step"`
	Type        beads.EventType  `json:"type"`
	Attempt     *int             `json:"attempt"`
	Agent       *string          `json:"agent"`
	FailureType *escalation.Type `json:"failure_type"`
	Ask         *string          `json:"ask"`
	Usage       *usage           `json:"usage"`
	Message     string           `json:"message"`
}

// Event writes one line of events.
func Event(w io.Writer, e factory.Event) error {
	return encoder(w).Encode(event{
		e.Seq, e.Time, orNull(e.Pipeline), orNull(e.Step), e.Type,
		orNull(e.Attempt), orNull(e.Agent), orNull(e.FailureType), orNull(e.Ask), orNull(usageOf(e.Usage)), e.Message,
	})
}

func writeArray[T, V any](w io.Writer, items []T, convert func(T) V) error {
	return writeIndented(w, viewsOf(items, convert))
}

// viewsOf never returns nil, so that an empty list is not null.
func viewsOf[T, V any](items []T, convert func(T) V) []V {
	views := make([]V, len(items))
	for i, item := range items {
		views[i] = convert(item)
	}
	return views
}

func writeIndented(w io.Writer, view any) error {
	out := encoder(w)
	out.SetIndent("", "  ")
	return out.Encode(view)
}

func encoder(w io.Writer) *json.Encoder {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return out
}

// orNull returns nil for the zero value.
func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
