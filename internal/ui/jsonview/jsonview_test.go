package jsonview

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/meter"
)

// written returns what write makes of value, without white space.
func written[T any](t *testing.T, write func(io.Writer, T) error, value T) string {
	t.Helper()
	var out, compact bytes.Buffer
	if err := write(&out, value); err != nil {
		t.Fatal(err)
	}
	if err := json.Compact(&compact, out.Bytes()); err != nil {
		t.Fatal(err)
	}
	return compact.String()
}

func expect(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s is not in %s", part, got)
		}
	}
}

func TestEmptyListsAreNotNull(t *testing.T) {
	for i, got := range []string{
		written(t, Pipelines, nil), written(t, Asks, nil), written(t, Failures, nil), written(t, Causes, nil), written(t, Lessons, nil),
		written(t, Usage, nil), written(t, HourlyUsage, nil), written(t, Outcomes, nil), written(t, Outputs, nil),
	} {
		if got != "[]" {
			t.Errorf("list %d is %s", i, got)
		}
	}
	report := written(t, func(w io.Writer, r factory.Report) error { return Report(w, r, nil) }, factory.Report{})
	expect(t, report, `"since":null,"finished":[],"unfinished":[],"asks":[],"causes":[]`, `"branches":[],"steps":[],"next":[]`)
}

func TestWhatIsUnknownIsNull(t *testing.T) {
	p := factory.Pipeline{ID: "p", Name: "<a&b>", Beads: []factory.Bead{{Step: "build", State: beads.Pending}}}
	expect(t, written(t, Pipeline, p), `"name":"<a&b>"`, `"ended":null,"branch":null,"pr":null,"task":null`,
		`{"step":"build","state":"pending","agent":null,"attempts":0,"usage":{"input_tokens":null,`)
	expect(t, written(t, Detail, factory.Detail{Pipeline: p}), `"title":null`, `"agents":[]`, `"needs":[]`, `"jobs":[]`)
}

func TestACostIsGivenOnlyIfAllOfItIsKnown(t *testing.T) {
	for want, used := range map[string]meter.Usage{
		`"input_tokens":5,"output_tokens":0,"cached_tokens":0,"cost_usd":null,"known_cost_usd":null`: {InputTokens: 5},
		`"cost_usd":0.5,"known_cost_usd":0.5`:                                                        {InputTokens: 5, CostUSD: new(0.5)},
		`"cost_usd":null,"known_cost_usd":0.5`:                                                       {InputTokens: 5, CostUSD: new(0.5), Partial: true},
	} {
		expect(t, written(t, Pipeline, factory.Pipeline{Usage: used}), want)
	}
}

func TestAnAskHasTheFieldsOfItsKind(t *testing.T) {
	expect(t, written(t, Asks, []factory.Ask{{Kind: beads.ApprovalAsk, Text: "Ship?"}}),
		`"failure_type":null,"reason":null,"why":null,"error":null,"question":"Ship?","attempts":null`)
	expect(t, written(t, Asks, []factory.Ask{{Kind: beads.FailureAsk, Text: "boom", FailureType: escalation.Error, Reason: escalation.Exhausted, Attempts: 3}}),
		`"why":"No attempts are left after 3.","error":"boom","question":null,"attempts":3`)
}
