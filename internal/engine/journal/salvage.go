package journal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Remains are what is left of a damaged journal.
//
// A gap may have held events of any pipeline that was then unfinished, so such
// a pipeline is kept only up to there. One that began behind the gap is whole.
type Remains struct {
	// Events are numbered afresh.
	Events []beads.Event
	// State is their fold.
	State fold.State
	// Gaps are the first and last numbers of each run of events that cannot be read.
	Gaps [][2]uint64
	// Dropped counts, by pipeline, the events that can be read but not used.
	Dropped map[string]int
	// SetBack holds the pipelines that are kept only up to a gap.
	SetBack map[string]bool

	// seen is the original number of the last event read.
	seen uint64
	// unsound is set if the stream must be written anew, even though no event is known to be missing.
	unsound bool
}

// Whole reports that there is nothing to repair.
func (r *Remains) Whole() bool {
	return len(r.Gaps) == 0 && len(r.Dropped) == 0 && !r.unsound
}

// Salvage reads all that can still be read of a journal, message by message.
func (f Files) Salvage(mark Mark) (*Remains, error) {
	r := &Remains{Dropped: map[string]int{}, SetBack: map[string]bool{}}
	var joiner protocol.Joiner
	err := f.scan(func(m message) error {
		if m.damaged { // The next event's number, or the mark, shows the gap.
			r.unsound, joiner = true, protocol.Joiner{}
			return nil
		}
		var header nats.Header
		if m.header != nil {
			header, _ = nats.DecodeHeadersMsg(m.header) // Its checksum holds.
		}
		if data, whole := joiner.Add(header, bytes.Clone(m.data)); whole {
			return r.keepRecord(data)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.missUpTo(mark.Read())
	return r, nil
}

func (r *Remains) keepRecord(data []byte) error {
	events, err := decode(data)
	if errors.Is(err, ErrNewer) {
		return err
	}
	r.unsound = r.unsound || err != nil
	for _, e := range events {
		if err := r.keep(e); err != nil {
			return err
		}
	}
	return nil
}

func (r *Remains) keep(e beads.Event) error {
	// An event of a later release may look like one whose pipeline is lost, and must not be dropped for that.
	if err := fold.CheckVocabulary(e); err != nil {
		return fmt.Errorf("%w: event %d (%s): %w", ErrNewer, e.Seq, e.Type, err)
	}
	r.missUpTo(e.Seq - 1)
	r.seen = e.Seq
	unknown := func(id string) bool { return r.State.Pipeline(id) == nil }
	rooted := !unknown(e.Pipeline) || e.Type == beads.PipelineStarted && e.Definition != nil && !slices.ContainsFunc(e.Definition.After, unknown) &&
		(e.Definition.Behind == "" || !unknown(e.Definition.Behind))
	if p := r.State.Pipeline(e.Pipeline); len(r.Gaps) > 0 && p != nil && p.Outcome != "" && !p.CanMove() &&
		e.Type != beads.PipelineReopened && e.Type != beads.PipelineSettled {
		r.SetBack[p.ID] = true // The event that reopened it is lost.
	}
	if !rooted || r.SetBack[e.Pipeline] {
		r.Dropped[e.Pipeline]++
		return nil
	}
	e.Seq = r.State.Seq + 1
	if err := r.State.Apply(e); err != nil {
		// The server's checksum held, so this is as it was written, and dropping it would mend nothing.
		return fmt.Errorf("%w, or cannot be repaired: %w", ErrNewer, err)
	}
	r.Events = append(r.Events, e)
	return nil
}

// missUpTo notes that the events after the last one seen, up to last, are gone.
func (r *Remains) missUpTo(last uint64) {
	if last <= r.seen {
		return
	}
	r.Gaps = append(r.Gaps, [2]uint64{r.seen + 1, last})
	for _, p := range r.State.Pipelines {
		if p.Outcome == "" || p.CanMove() {
			r.SetBack[p.ID] = true
		}
	}
}
