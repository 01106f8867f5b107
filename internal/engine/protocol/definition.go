package protocol

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// RawDefinition is a definition that has been read but for its workflow.
type RawDefinition struct {
	beads.Definition
	Workflow json.RawMessage `json:"workflow"`
}

// Definitions finishes reading the definitions of one message. A list of tasks repeats
// one workflow for each of its pipelines, and these then share it in memory.
type Definitions struct {
	raw  json.RawMessage
	last *workflows.Workflow
}

// Read returns the whole definition, or nil for nil. It fails as [Decode] does.
func (ds *Definitions) Read(raw *RawDefinition) (*beads.Definition, error) {
	if raw == nil {
		return nil, nil
	}
	d := raw.Definition
	if raw.Workflow == nil {
		return &d, nil
	}
	if !bytes.Equal(raw.Workflow, ds.raw) {
		if err := Decode(raw.Workflow, &d.Workflow); err != nil {
			return nil, err
		}
		if d.Workflow != nil {
			d.Workflow.Steps = slices.Clone(d.Workflow.Steps) // The decoder leaves room for as many again.
		}
		ds.raw, ds.last = raw.Workflow, d.Workflow
	}
	d.Workflow = ds.last
	return &d, nil
}

// UnmarshalJSON reads the submissions' definitions as [Definitions] do.
func (s *Submit) UnmarshalJSON(data []byte) error {
	type plain Submit
	raw := struct {
		*plain
		Pipelines []struct {
			Submission
			Definition RawDefinition
		}
	}{plain: (*plain)(s)}
	if err := Decode(data, &raw); err != nil {
		return err
	}
	s.Pipelines = make([]Submission, 0, len(raw.Pipelines))
	var definitions Definitions
	for _, p := range raw.Pipelines {
		d, err := definitions.Read(&p.Definition)
		if err != nil {
			return err
		}
		p.Submission.Definition = *d
		s.Pipelines = append(s.Pipelines, p.Submission)
	}
	return nil
}
