package notify

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
)

// Board is what there is to tell of a factory.
type Board struct {
	// Seq is the sequence number of the journal's last event.
	Seq uint64
	// Busy reports that steps are running, so that more news may follow.
	Busy   bool
	Causes []Cause
	// Ends are in the order of the journal.
	Ends []End
}

// Cause is the open Asks that share a fingerprint, or one approval.
type Cause struct {
	// Key is the fingerprint, or the approval's id.
	Key string
	// Asks are oldest first. Ask is the first in full, and Actions are its answers.
	Asks    []Ask
	Ask     fold.Ask
	Actions []beads.Action
	// Started is when the newest of their pipelines was, and Answered when an Ask of this cause last was.
	Started, Answered time.Time
}

// Ask is an open question for the operator.
type Ask struct {
	ID       string    `json:"id"`
	Seq      uint64    `json:"seq"`
	Opened   time.Time `json:"time"`
	Pipeline string    `json:"pipeline"`
	Name     string    `json:"name"`
	Step     string    `json:"step"`
	Purpose
}

// End is the end of a pipeline.
type End struct {
	Pipeline    string              `json:"id"`
	Seq         uint64              `json:"seq"`
	Time        time.Time           `json:"time"`
	Name        string              `json:"name"`
	State       beads.PipelineState `json:"state"`
	Reason      string              `json:"reason,omitempty"`
	Branch      string              `json:"branch,omitempty"`
	URL         string              `json:"pr,omitempty"`
	CostUSD     *float64            `json:"cost_usd,omitempty"`
	NotionalUSD float64             `json:"notional_usd,omitempty"`
	Landing     beads.Landing       `json:"landing,omitempty"`
	Purpose
}

// Purpose is what a pipeline is for. Its Goal is only the start of the pipeline's.
type Purpose struct {
	Task  string `json:"task,omitempty"`
	Title string `json:"title,omitempty"`
	Goal  string `json:"goal,omitempty"`
}

func purposeOf(p *fold.Pipeline) Purpose {
	return Purpose{p.TaskID(), fold.Purpose(p.Title(), ""), fold.Purpose("", p.Goal())}
}

// label names the pipeline of that name, which has this purpose.
func (p Purpose) label(name string) string { return fold.Label(name, p.Task, p.Title, p.Goal) }

// BoardOf returns the open Asks, and the ends that follow the event numbered after.
func BoardOf(state *fold.State, after uint64) Board {
	board, causes := Board{Seq: state.Seq}, map[string]*Cause{}
	for _, p := range state.Pipelines {
		if p.EndSeq > after {
			board.Ends = append(board.Ends, endOf(state.Pipeline(p.ID)))
		}
		board.Busy = board.Busy || p.Driver != "" && p.CanMove()
		for _, a := range p.OpenAsks() {
			key := cmp.Or(a.Fingerprint, a.ID)
			if causes[key] == nil {
				causes[key] = &Cause{Key: key}
			}
			causes[key].add(p, a)
		}
	}
	history := sync.OnceValue(state.History) // It walks every pipeline, and most boards have no cause.
	for key, c := range causes {
		slices.SortFunc(c.Asks, func(a, b Ask) int { return cmp.Compare(a.Seq, b.Seq) })
		for _, r := range history()[key] {
			if r.Answer != nil {
				c.Answered = r.Time
			}
		}
		board.Causes = append(board.Causes, *c)
	}
	slices.SortFunc(board.Causes, func(a, b Cause) int { return cmp.Compare(a.Ask.Seq, b.Ask.Seq) })
	slices.SortFunc(board.Ends, func(a, b End) int { return cmp.Compare(a.Seq, b.Seq) })
	return board
}

func (c *Cause) add(p *fold.Pipeline, a *fold.Ask) {
	if len(c.Asks) == 0 || a.Seq < c.Ask.Seq {
		c.Ask, c.Actions = *a, p.Actions(a)
	}
	if p.Started.After(c.Started) {
		c.Started = p.Started
	}
	c.Asks = append(c.Asks, Ask{a.ID, a.Seq, a.Opened, p.ID, p.Called(), a.Step, purposeOf(p)})
}

func endOf(p *fold.Pipeline) End {
	end := End{Pipeline: p.ID, Seq: p.EndSeq, Time: p.Ended, Name: p.Called(), State: p.Outcome, Reason: p.AbortReason, Branch: p.Branch(), URL: p.URL}
	end.Landing, end.Purpose = p.Landed, purposeOf(p)
	if !p.Usage.Partial {
		end.CostUSD, end.NotionalUSD = p.Usage.CostUSD, p.Usage.NotionalUSD
	}
	return end
}
