package router

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// bench is a core with a journal in memory.
type bench struct {
	*core
	t       fataler
	journal []beads.Event
}

func newBench(t fataler) *bench {
	return &bench{core: newCore(&fold.State{}, time.Unix(0, 0).UTC(), false), t: t}
}

// commit journals the core's output, through JSON as the shell does.
func (b *bench) commit() output {
	out := b.flush()
	if len(out.events) == 0 {
		return out
	}
	var stored []beads.Event
	data, err := json.Marshal(out.events)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		b.t.Fatalf("store events: %v", err)
	}
	b.journal = append(b.journal, stored...)
	return out
}

func (b *bench) replay() *fold.State {
	var state fold.State
	for _, e := range b.journal {
		if err := state.Apply(e); err != nil {
			b.t.Fatalf("replay: %v", err)
		}
	}
	return &state
}

// restart replaces the core, and loses what it has not committed.
func (b *bench) restart() { b.core = newCore(b.replay(), b.now, b.pooled) }

func (b *bench) add(id string, steps ...workflows.Step) {
	b.t.Helper()
	definition := beads.Definition{Workflow: &workflows.Workflow{Name: id, Steps: steps}}
	if _, err := b.submit(protocol.Submit{Worker: "w", Pipelines: []protocol.Submission{{ID: id, Definition: definition}}}); err != nil {
		b.t.Fatalf("submit: %v", err)
	}
}

func step(id string, needs ...string) workflows.Step {
	return workflows.Step{ID: id, Needs: needs, Run: "x", Ladder: escalation.Policy{Attempts: 3, Backoff: time.Second}}
}

func failure(t escalation.Type) beads.Result {
	return beads.Result{Failure: &escalation.Failure{Type: t, Fingerprint: string(t)}}
}

// end completes the running job of "pipeline/step".
func (b *bench) end(name string, result beads.Result) {
	id, step, _ := strings.Cut(name, "/")
	p := b.state.Pipeline(id)
	b.complete(protocol.Completion{Worker: p.Driver, Job: jobID(p, p.Bead(step)), Result: result})
}

// expectOrders commits, and compares the starts and stops that follow.
func (b *bench) expectOrders(want string) {
	b.t.Helper()
	var got []string
	for _, o := range b.commit().orders {
		if o.Start != nil {
			got = append(got, fmt.Sprintf("%s/%s", o.Start.ID.Pipeline, o.Start.ID.Step))
		} else if o.Stop != nil {
			got = append(got, fmt.Sprintf("stop:%s/%s", o.Stop.Pipeline, o.Stop.Step))
		}
	}
	if got := strings.Join(got, " "); got != want {
		b.t.Fatalf("orders: got %q, want %q", got, want)
	}
}
