package operator

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestAnswersThatFitNoAsk(t *testing.T) {
	for want, a := range map[string]Answer{
		`did you mean "retry"`:    {Action: "retyr"},
		"reassign needs an agent": {Action: beads.Reassign},
		"goes with reassign":      {Action: beads.Retry, Agent: "codex"},
		"nothing to reload":       {Action: beads.Abort, Reload: true},
		"a lesson is made of":     {Action: beads.Retry, Lesson: true, Note: " "},
		"UTF-8 text of at most":   {Action: beads.Retry, Note: "\xff"},
		"text of at most 64 KiB":  {Action: beads.Retry, Note: strings.Repeat("x", maxNote+1)},
	} {
		if err := a.validate(); !errors.Is(err, protocol.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := (Answer{Action: beads.Reassign, Agent: "codex", Note: "go on", Lesson: true, Reload: true}).validate(); err != nil {
		t.Error(err)
	}
}

func TestAlikeAsksShareAFingerprintAndComeOldestFirst(t *testing.T) {
	pipeline := func(id string, ask fold.Ask) *fold.Pipeline {
		ask.ID, ask.Step, ask.Kind = id+"-1", "a", beads.FailureAsk
		return &fold.Pipeline{ID: id, Asks: []*fold.Ask{&ask}, Beads: []*fold.Bead{{Step: &workflows.Step{ID: "a", Run: "false"}}}}
	}
	state := &fold.State{Pipelines: []*fold.Pipeline{
		pipeline("late", fold.Ask{Seq: 9, Open: true, Fingerprint: "f"}),
		pipeline("early", fold.Ask{Seq: 5, Open: true, Fingerprint: "f"}),
		pipeline("answered", fold.Ask{Seq: 3, Fingerprint: "f"}),
		pipeline("other", fold.Ask{Seq: 4, Open: true, Fingerprint: "g"}),
	}}
	want := []Receipt{{Ask: "early-1", Pipeline: "early", Step: "a"}, {Ask: "late-1", Pipeline: "late", Step: "a"}}
	if got := alikeAsks(state, "f", beads.Retry); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := alikeAsks(state, "f", beads.Approve); got != nil {
		t.Errorf("an action that none takes goes to %v", got)
	}
}
