package jsonview

import (
	"io"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
)

type resolution struct {
	Time     time.Time            `json:"time"`
	Pipeline string               `json:"pipeline"`
	Name     string               `json:"name"`
	Step     string               `json:"step"`
	Ask      *string              `json:"ask"`
	Action   *beads.Action        `json:"action"`
	Note     *string              `json:"note"`
	Agent    *string              `json:"agent"`
	By       *string              `json:"by"`
	Response *escalation.Response `json:"response"`
	Worked   bool                 `json:"worked"`
}

func resolutionOf(r *beads.Resolution) *resolution {
	if r == nil {
		return nil
	}
	view := &resolution{Time: r.Time, Pipeline: r.Pipeline, Name: r.Name, Step: r.Step, Ask: orNull(r.Ask), Response: orNull(r.Response), Worked: r.Worked}
	if a := r.Answer; a != nil {
		view.Action, view.Note, view.Agent, view.By = &a.Action, orNull(a.Note), orNull(a.Agent), orNull(a.By)
	}
	return view
}

type cause struct {
	Fingerprint string          `json:"fingerprint"`
	FailureType escalation.Type `json:"failure_type"`
	Count       int             `json:"count"`
	Recovered   int             `json:"recovered"`
	Usage       usage           `json:"usage"`
	FirstSeen   time.Time       `json:"first_seen"`
	LastSeen    time.Time       `json:"last_seen"`
	Error       string          `json:"error"`
	Compared    []string        `json:"compared"`
	Pipelines   []string        `json:"pipelines"`
	Steps       []string        `json:"steps"`
	Asks        []string        `json:"asks"`
	Resolution  *resolution     `json:"resolution"`
}

func causeOf(c factory.Cause) cause {
	return cause{
		c.Fingerprint, c.Type, c.Count, c.Recovered, usageOf(c.Usage), c.First, c.Last, c.Error, c.Compared,
		c.Pipelines, c.Steps, append([]string{}, c.Asks...), resolutionOf(c.Resolution),
	}
}

// Causes writes the array of failures --group --json.
func Causes(w io.Writer, causes []factory.Cause) error { return writeArray(w, causes, causeOf) }

type lesson struct {
	ID          string     `json:"id"`
	Scope       string     `json:"scope"`
	Name        *string    `json:"name"`
	File        string     `json:"file"`
	Text        string     `json:"text"`
	Added       *time.Time `json:"added"`
	Fingerprint *string    `json:"fingerprint"`
	Recurrences *int       `json:"recurrences"`
	Recurred    *time.Time `json:"last_recurred"`
}

// Lessons writes the array of lessons list --json.
func Lessons(w io.Writer, lessons []factory.Lesson) error {
	return writeArray(w, lessons, func(l factory.Lesson) lesson {
		view := lesson{l.ID, l.Scope, orNull(l.Name), l.File, l.Text, orNull(l.Added), orNull(l.Fingerprint), nil, orNull(l.Recurred)}
		if l.Fingerprint != "" {
			view.Recurrences = &l.Recurrences
		}
		return view
	})
}
