package jsonview

import (
	"io"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
)

type detail struct {
	pipeline
	Source       string            `json:"source"`
	Agents       []string          `json:"agents"`
	Missing      []string          `json:"missing_agents"`
	Inputs       map[string]string `json:"inputs"`
	Why          *string           `json:"why"`
	Dependants   []string          `json:"dependants"`
	PausedByHand bool              `json:"paused_by_hand"`
	LogsRemoved  *time.Time        `json:"logs_removed"`
	Beads        []beadDetail      `json:"beads"`
}

type beadDetail struct {
	bead
	Parent     *string    `json:"parent"`
	Needs      []string   `json:"needs"`
	ReworkFrom *string    `json:"rework_from"`
	Approval   bool       `json:"approval"`
	Output     *string    `json:"output"`
	RetryAt    *time.Time `json:"retry_at"`
	Trouble    *string    `json:"trouble"`
	Apart      bool       `json:"apart"`
	Jobs       []job      `json:"jobs"`
}

type job struct {
	Attempt     int                  `json:"attempt"`
	Iteration   *int                 `json:"iteration"`
	Mode        beads.Mode           `json:"mode"`
	Agent       *string              `json:"agent"`
	Started     time.Time            `json:"started"`
	Ended       *time.Time           `json:"ended"`
	Void        bool                 `json:"void"`
	FailureType *escalation.Type     `json:"failure_type"`
	Error       *string              `json:"error"`
	Response    *escalation.Response `json:"response"`
	Usage       usage                `json:"usage"`
}

// Detail writes an element of status --json, with its graph and jobs added.
func Detail(w io.Writer, d factory.Detail) error {
	view := detail{pipeline: pipelineOf(d.Pipeline), Source: d.Source, Agents: orEmpty(d.Agents), PausedByHand: d.PausedByHand}
	view.Missing, view.Dependants = orEmpty(d.Missing), orEmpty(d.Dependants)
	view.Inputs, view.Why, view.LogsRemoved = d.Inputs, orNull(d.Why), orNull(d.LogsRemoved)
	for _, b := range view.pipeline.Beads {
		step := d.Steps[b.Step]
		jobs := make([]job, len(step.Jobs))
		for i, j := range step.Jobs {
			jobs[i] = job{
				j.Attempt, orNull(j.Iteration), j.Mode, orNull(j.Agent), j.Started, orNull(j.Ended), j.Void,
				orNull(j.FailureType), orNull(j.Error), orNull(j.Response), usageOf(j.Usage),
			}
		}
		view.Beads = append(view.Beads, beadDetail{
			b, orNull(step.Parent), orEmpty(step.Needs), orNull(step.ReworkFrom),
			step.Approval, orNull(step.Output), orNull(step.RetryAt), orNull(step.Trouble), step.Apart, jobs,
		})
	}
	return encoder(w).Encode(view)
}

type hourUsage struct {
	Hour  time.Time `json:"hour"`
	Agent *string   `json:"agent"`
	Usage usage     `json:"usage"`
}

// HourlyUsage writes an array of usage by hour and agent.
func HourlyUsage(w io.Writer, hours []factory.HourUsage) error {
	return writeArray(w, hours, func(h factory.HourUsage) hourUsage { return hourUsage{h.Hour, orNull(h.Agent), usageOf(h.Usage)} })
}

type receipt struct {
	Ask      string `json:"ask"`
	Pipeline string `json:"pipeline"`
	Step     string `json:"step"`
	Saved    bool   `json:"saved"`
	// Lesson is the file that has the lesson, if the answer gave one.
	Lesson *string `json:"lesson"`
}

func receiptOf(r factory.Receipt) receipt {
	view := receipt{Ask: r.Ask, Pipeline: r.Pipeline, Step: r.Step, Saved: r.Saved}
	if r.Lesson != nil {
		view.Lesson = &r.Lesson.File
	}
	return view
}

// Receipt writes the confirmation of an answer.
func Receipt(w io.Writer, r factory.Receipt) error {
	return encoder(w).Encode(receiptOf(r))
}

type outcome struct {
	receipt
	Error *string `json:"error"`
}

// Outcomes writes an array of what became of Asks that were answered together.
func Outcomes(w io.Writer, outcomes []factory.Outcome) error {
	return writeArray(w, outcomes, func(o factory.Outcome) outcome {
		view := outcome{receipt: receiptOf(o.Receipt)}
		if o.Err != nil {
			view.Error = new(o.Err.Error())
		}
		return view
	})
}

type output struct {
	Time    time.Time        `json:"time"`
	Step    string           `json:"step"`
	Kind    agents.EventKind `json:"kind"`
	Text    string           `json:"text"`
	Tool    *string          `json:"tool"`
	Failed  bool             `json:"failed"`
	Partial bool             `json:"partial"`
	Omitted int              `json:"omitted"`
	Attempt int              `json:"attempt"`
}

// Outputs writes an array of what steps have said.
func Outputs(w io.Writer, outputs []factory.Output) error {
	return writeArray(w, outputs, func(o factory.Output) output {
		return output{o.Time, o.Step, o.Kind, o.Text, orNull(o.Tool), o.Failed, o.Partial, o.Omitted, o.Attempt}
	})
}
