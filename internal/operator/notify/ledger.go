package notify

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	// News is delayed until none like it has come for a while, so that it goes
	// out together: for gatherWhileBusy while steps run, and otherwise for gatherWhileIdle. It is never
	// delayed for more than maxGather.
	gatherWhileBusy = 2 * time.Second
	gatherWhileIdle = 300 * time.Millisecond
	maxGather       = 20 * time.Second
	// regroup is how long Asks that join a cause already told wait for a message of their own.
	regroup = 10 * time.Minute

	askEvent = "ask"
)

// ledger is what one receiver has been told. Its JSON form is stored.
type ledger struct {
	// Ends gives, for each outcome that the receiver wants, the last event that it need not be told of.
	Ends   map[beads.PipelineState]uint64 `json:"ends"`
	Causes map[string]told                `json:"causes"`
	// Sender has the sole right to send until then.
	Sender string    `json:"sender,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// told is the last message about a cause.
type told struct {
	// Through numbers the newest Ask that it covered.
	Through   uint64    `json:"through"`
	Time      time.Time `json:"time"`
	Reminders int       `json:"reminders,omitempty"`
}

// newLedger starts a receiver off at the event seq, so that it is spared the ends of the past.
func newLedger(r workflows.Notify, seq uint64) ledger {
	l := ledger{Ends: map[beads.PipelineState]uint64{}, Causes: map[string]told{}}
	for _, event := range r.On {
		if event != askEvent {
			l.Ends[beads.PipelineState(event)] = seq
		}
	}
	return l
}

// after returns the event up to which no end is of interest.
func (l ledger) after() uint64 {
	return slices.Min(slices.AppendSeq([]uint64{math.MaxUint64}, maps.Values(l.Ends)))
}

// notice is a message that is owed: of a cause, or else of ends with one outcome.
type notice struct {
	cause *Cause
	// reminder counts from 1, and is 0 for news.
	reminder int
	ends     []End
	// readyAt is when it has waited long enough for more of its kind. A notifier that leaves does not wait.
	readyAt time.Time
}

// topic is the same for a notice that has grown since it last failed.
func (n notice) topic() string {
	if n.cause != nil {
		return fmt.Sprintf("%s-%d", n.cause.Ask.ID, n.reminder)
	}
	return fmt.Sprintf("%s-%s", n.ends[0].Pipeline, n.ends[0].State)
}

// owed returns what the receiver r has yet to be told: Asks, and then ends.
func (l ledger) owed(r workflows.Notify, board Board, now time.Time) (notices []notice) {
	readyAt := func(first, last time.Time) time.Time {
		if !board.Busy {
			return last.Add(gatherWhileIdle)
		}
		return slices.MinFunc([]time.Time{last.Add(gatherWhileBusy), first.Add(maxGather)}, time.Time.Compare)
	}
	for i, c := range board.Causes {
		first, last, t := c.Asks[0], c.Asks[len(c.Asks)-1], l.Causes[c.Key]
		n := notice{cause: &board.Causes[i], readyAt: readyAt(first.Opened, last.Opened)}
		if c.Answered.Add(gatherWhileBusy).After(n.readyAt) && t.Through > 0 {
			n.readyAt = c.Answered.Add(gatherWhileBusy) // The operator may be answering them one after another.
		}
		switch since := now.Sub(t.Time); {
		case !slices.Contains(r.On, askEvent):
		case first.Seq > t.Through, last.Seq > t.Through && since >= regroup:
			notices = append(notices, n)
		case t.Reminders < r.Reminders && since >= r.Remind:
			n.reminder = t.Reminders + 1
			notices = append(notices, n)
		case last.Seq > t.Through && c.Started.After(t.Time):
			n.readyAt = t.Time.Add(regroup) // A later run has met the cause, and must not leave without a word.
			notices = append(notices, n)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(l.Ends)) {
		ends := slices.DeleteFunc(slices.Clone(board.Ends), func(e End) bool { return e.State != outcome || e.Seq <= l.Ends[outcome] })
		if len(ends) > 0 {
			notices = append(notices, notice{ends: ends, readyAt: readyAt(ends[0].Time, ends[len(ends)-1].Time)})
		}
	}
	return notices
}

// forget drops the causes that have no Ask open.
func (l ledger) forget(board Board) {
	open := map[string]bool{}
	for _, c := range board.Causes {
		open[c.Key] = true
	}
	maps.DeleteFunc(l.Causes, func(key string, _ told) bool { return !open[key] })
}

// record notes that n has been delivered.
func (l ledger) record(n notice, now time.Time) {
	if n.cause != nil {
		l.Causes[n.cause.Key] = told{n.cause.Asks[len(n.cause.Asks)-1].Seq, now, n.reminder}
		return
	}
	last := n.ends[len(n.ends)-1]
	l.Ends[last.State] = max(l.Ends[last.State], last.Seq)
}
