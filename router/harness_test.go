package router

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// bench stands in for the shell: it has a core, a clock and a journal in memory.
type bench struct {
	t       fataler
	core    *core
	now     time.Time
	journal []beads.Event
}

func newBench(t fataler, pooled bool) *bench {
	start := time.Unix(0, 0).UTC()
	return &bench{t: t, core: newCore(&fold.State{}, start, pooled), now: start}
}

func (b *bench) step(in input) { b.core.step(b.now, in) }

// ask makes a request, and returns the refusal that it will get, if any.
func (b *bench) ask(r protocol.Request) error {
	b.step(request{Request: r})
	return b.core.out.replies[len(b.core.out.replies)-1].err
}

// commit ends the batch and journals the core's output, through JSON as the shell does.
func (b *bench) commit() output {
	b.step(tick{})
	out := b.core.flush()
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

func replay(t fataler, journal []beads.Event) *fold.State {
	var state fold.State
	for _, e := range journal {
		if err := state.Apply(e); err != nil {
			t.Fatalf("replay: %v", err)
		}
	}
	return &state
}

// restart replaces the core, and loses what it has not committed.
func (b *bench) restart() { b.core = newCore(replay(b.t, b.journal), b.now, b.core.pooled) }

// owner returns whom a command that runs the worker gives its pipelines to.
func (b *bench) owner(worker string) string {
	if b.core.pooled {
		return protocol.Pool
	}
	return worker
}

// audit checks the whole journal, once everything is committed.
func (b *bench) audit() {
	live := encoded(b.core.state)
	if replayed := encoded(replay(b.t, b.journal)); replayed != live {
		b.t.Fatalf("replay differs from the live state:\n%s", cmp.Diff(replayed, live))
	}
	// The ladder's policy is that of format 1, which has no stronger agents. Where it
	// differs on purpose, keep those events' effects here; the fold's reading must not change.
	bare := slices.Clone(b.journal)
	for i, e := range bare {
		mends := e.Type == beads.AttemptFailed && e.Effects[0].Next == beads.Resolve
		if e.Type != beads.PipelineReopened && !mends && (e.Decision == nil || e.Decision.Response != escalation.Promote) {
			bare[i].Effects = nil
		}
	}
	if implied := encoded(replay(b.t, bare)); implied != live {
		b.t.Fatalf("without their effects the events read differently:\n%s", cmp.Diff(implied, live))
	}
	checkJournal(b.t, b.journal)
}

func encoded(state *fold.State) string {
	data, _ := json.Marshal(state)
	return string(data)
}

// mergeRequest has pipelines merged into main.
func mergeRequest(state *fold.State, worker string, ids ...string) *protocol.Merge {
	request := &protocol.Merge{Worker: worker, Pipelines: ids, Targets: map[string]string{}}
	for _, p := range state.Pipelines {
		request.Targets[p.ID] = "main"
	}
	return request
}

// settleRequest tells of what the operator has just done to p's branch.
func settleRequest(p *fold.Pipeline, landing beads.Landing, result beads.Result) *protocol.Settle {
	return &protocol.Settle{Findings: []protocol.Settlement{{Pipeline: p.ID, EndSeq: p.EndSeq, Landing: landing, Result: result}}}
}
