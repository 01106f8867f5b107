package protocol

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestUnmet(t *testing.T) {
	gpu := []string{"gpu"}
	for name, c := range map[string]struct {
		step   workflows.Step
		offers []Offer
		want   string
	}{
		"a worker fits":      {workflows.Step{Run: "x", RunsOn: gpu}, []Offer{{}, {Labels: gpu}}, ""},
		"no worker":          {workflows.Step{Run: "x"}, nil, "no worker is running"},
		"a label":            {workflows.Step{Run: "x", RunsOn: gpu}, []Offer{{}}, "no worker fits: it needs the labels gpu"},
		"an agent":           {workflows.Step{Agent: "coder"}, []Offer{{Lacks: []string{"claude"}}}, "no worker fits: it needs the agent claude"},
		"an approval":        {workflows.Step{Approve: "?"}, nil, ""},
		"an approval's test": {workflows.Step{Approve: "?", When: "x"}, nil, "no worker is running"},
	} {
		p := &fold.Pipeline{}
		p.Workflow = &workflows.Workflow{Agents: map[string]workflows.Agent{"coder": {Use: "claude"}}}
		if got := Unmet(p, &fold.Bead{Step: &c.step, Next: beads.Work}, c.offers); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
