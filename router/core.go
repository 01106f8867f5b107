package router

import (
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// core makes every decision. It has no clock, goroutine, randomness or I/O:
// the shell gives each input to [core.step], ends the batch with a [tick], and
// takes the output from [core.flush].
//
// It applies its events at once, so its state runs ahead of the journal until
// the shell has committed them. Nothing may be sent before then, and a core
// whose commit failed must be thrown away.
type core struct {
	state *fold.State
	// now is when the current input came.
	now time.Time
	out output
	// pooled is set on a cluster, where the core chooses each pipeline's worker.
	pooled bool

	// The rest is derived from state and from the workers' hellos.

	workers map[string]*worker
	// alarms holds when each driven pipeline's next wait, or budget of time, ends.
	alarms map[*fold.Pipeline]time.Time
	// busyAgents counts running attempts by agent name.
	busyAgents map[string]int
	// probes holds, by account, until when one attempt is left to find out
	// alone whether a provider is back.
	probes map[string]time.Time
	// merging holds the queues in which a pipeline is being merged.
	merging map[mergeQueue]bool
}

// output is what the core has decided since it was last asked.
type output struct {
	// events must be committed before any order or reply is sent.
	events  []beads.Event
	orders  []order
	replies []reply
}

// reply answers a [request].
type reply struct {
	to    string
	value any
	err   error
}

type order struct {
	worker string
	protocol.Order
}

// newCore carries on from a replayed state.
func newCore(state *fold.State, now time.Time, pooled bool) *core {
	c := &core{
		state:      state,
		now:        now,
		pooled:     pooled,
		workers:    map[string]*worker{},
		alarms:     map[*fold.Pipeline]time.Time{},
		busyAgents: map[string]int{},
		probes:     map[string]time.Time{},
		merging:    map[mergeQueue]bool{},
	}
	for _, p := range state.Pipelines {
		if p.Driver == "" {
			continue
		}
		w := c.worker(p.Driver)
		w.take(p, state.Ordinal(p))
		for _, b := range p.Beads {
			if b.Active != nil {
				c.occupy(w, p, b)
			}
		}
	}
	for _, p := range state.Pipelines {
		c.advance(p)
	}
	return c
}

// flush returns the output so far, and forgets it.
func (c *core) flush() output {
	out := c.out
	c.out = output{}
	for i, r := range out.replies {
		if _, syncs := r.value.(protocol.Sync); syncs {
			out.replies[i].value = c.synced()
		}
	}
	return out
}

// emit numbers, applies and queues an event of the pipeline p, and of its bead b if that is not nil.
func (c *core) emit(p *fold.Pipeline, b *fold.Bead, e beads.Event) {
	e.Seq, e.Time = c.state.Seq+1, c.now
	if p != nil {
		e.Pipeline = p.ID
	}
	if b != nil {
		e.Step = b.Step.ID
	}
	if err := c.state.Apply(e); err != nil {
		// Journalling an event that cannot be replayed would lock the user out.
		panic(fmt.Sprintf("router: decided on an impossible event: %v", err))
	}
	c.out.events = append(c.out.events, e)
}

func (c *core) send(worker string, o protocol.Order) {
	c.out.orders = append(c.out.orders, order{worker, o})
}

func (c *core) pipeline(id string) (*fold.Pipeline, error) {
	if p := c.state.Pipeline(id); p != nil {
		return p, nil
	}
	return nil, protocol.Refuse(protocol.ErrInvalid, "there is no pipeline %q", id)
}
