package action

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
)

// These are the rules that the front ends rely on when they read a row.
func TestRowsAreWellFormed(t *testing.T) {
	taken := map[string]bool{}
	take := func(what string) {
		if taken[what] {
			t.Errorf("%s is used twice", what)
		}
		taken[what] = true
	}
	for _, row := range All() {
		if row.Name == "" || row.Short == "" || row.Key == "" || row.Do == nil || row.On != Pipeline && row.On != Ask {
			t.Errorf("%q needs a name, a subject, help, a key and a function", row.Name)
		}
		take("the name " + row.Name)
		take("the key " + row.Key)
		afterStep := false
		for _, p := range row.Params {
			take(row.Name + "'s parameter " + p.Name)
			positional := p.Kind == Argument || p.Kind == Step
			if positional && (row.Several || afterStep) {
				t.Errorf("%s: %s cannot follow an argument that may be missing", row.Name, p.Name)
			}
			if !positional && p.Usage == "" || p.Route != "" && p.Kind != Switch {
				t.Errorf("%s: %s is a flag without help, or has a route and is no switch", row.Name, p.Name)
			}
			afterStep = afterStep || p.Kind == Step
		}
	}
}

func TestAnswersToAlikeAsksAreToldOneByOne(t *testing.T) {
	lesson := &factory.Lesson{ID: "0a1b", File: "rules.md"}
	result := answeredAlike([]factory.Outcome{
		{Receipt: factory.Receipt{Ask: "a-1", Step: "build", Lesson: lesson}},
		{Receipt: factory.Receipt{Ask: "b-1", Step: "build"}, Err: errors.New("no\n\x1b[2J")},
		{Receipt: factory.Receipt{Ask: "c-1", Step: "build", Lesson: lesson, Saved: true}},
	}, beads.Retry, "factory -C x")
	want := []Line{
		{Text: "Answered a-1 (step build): retry."},
		{Text: "Added lesson 0a1b to rules.md."},
		{Text: `Not answered: b-1 (step build): no | \x1b[2J`, Problem: true},
		{Text: "Answered c-1 (step build): retry."},
		{Text: "Answered 2 of 3 Asks."},
		{Text: "Saved for later: 1. To carry on: factory -C x resume"},
	}
	if diff := cmp.Diff(want, result.Lines); diff != "" {
		t.Error(diff)
	}
	var reply strings.Builder
	if err := result.JSON(&reply); err != nil || strings.Count(reply.String(), `"error": null`) != 2 {
		t.Errorf("the reply is %s, %v", &reply, err)
	}
}
