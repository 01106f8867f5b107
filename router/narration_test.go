package router

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// indent marks the core's side of a scenario's dialogue.
const indent = "    "

// narrate writes a batch's output in the order that the shell carries it out.
func (s *scenario) narrate(out output) string {
	var lines []string
	for _, e := range out.events {
		lines = append(lines, narrateEvent(e))
		for _, effect := range e.Effects {
			if said := narrateEffect(effect); said != "" {
				lines = append(lines, "  so "+effect.Step+": "+said)
			}
		}
	}
	for _, o := range out.orders {
		if o.Confirm == nil || len(out.events) == 0 { // Every completion is confirmed; that is news only if nothing else follows.
			lines = append(lines, "to "+o.worker+": "+narrateOrder(o.Order))
		}
	}
	for _, r := range out.replies {
		lines = append(lines, "reply: "+narrateReply(r))
	}
	if at, set := s.core.nextAlarm(); set {
		lines = append(lines, fmt.Sprint("alarm in ", at.Sub(s.now)))
	}
	if len(lines) == 0 {
		lines = []string{"nothing"}
	}
	return indent + strings.Join(lines, "\n"+indent) + "\n"
}

// phrases collects the parts of a line.
type phrases []string

// add formats the value, unless it is zero or empty. A format without a verb stands for a true flag.
func (p *phrases) add(format string, value any) {
	switch v := reflect.ValueOf(value); {
	case v.IsZero(), v.Kind() == reflect.Slice && v.Len() == 0:
	case strings.Contains(format, "%"):
		*p = append(*p, fmt.Sprintf(format, reflect.Indirect(v)))
	default:
		*p = append(*p, format)
	}
}

func (p phrases) after(head string) string {
	if len(p) == 0 {
		return head
	}
	return head + ": " + strings.Join(p, ", ")
}

func narrateEvent(e beads.Event) string {
	var p phrases
	p.add("%s", e.Ask)
	p.add("%s", e.Worker)
	p.add("%s", e.Scope)
	p.add("%s", e.Fate)
	p.add("%s", e.Landing)
	if e.Merge != nil {
		p.add("to merge into %s", e.Merge.Target)
		p.add("after %v", e.Merge.After)
	}
	if e.Feedback != nil {
		p.add("%s", e.Feedback.Kind)
	}
	p.add("%v", e.Commits)
	if e.Hold != nil {
		p.add("%s", e.Agent)
		p.add("for %v", max(0, e.Hold.Until.Sub(e.Time)))
	}
	if e.Result != nil && e.Result.Failure != nil {
		p.add("%s", e.Result.Failure.Type)
		p.add("attempt spent", e.Decision != nil && e.Decision.Spent)
	} else if d := e.Decision; d != nil && e.Type != beads.LadderLog {
		p.add("%s", d.Response)
		p.add("%s", d.Reason)
		p.add("to %s", d.Agent)
		p.add("after %v", d.Delay)
	}
	if e.Answer != nil {
		p.add("%s", e.Answer.Action)
	}
	p.add("%q", e.Text)
	return p.after(strings.TrimSuffix(e.Pipeline+"/"+e.Step, "/") + " " + string(e.Type))
}

func narrateEffect(effect beads.Effect) string {
	var p phrases
	p.add("restart", effect.Restart)
	p.add("new round", effect.NewRound)
	p.add("new loop", effect.NewLoop)
	p.add("next %s", effect.Next)
	p.add("agent %s", effect.Agent)
	p.add("reworks %v", effect.Reworks)
	p.add("gets the findings", effect.Findings)
	return strings.Join(p, ", ")
}

func narrateOrder(o protocol.Order) string {
	switch {
	case o.Stop != nil:
		return "stop " + name(*o.Stop)
	case o.Confirm != nil:
		return "confirm " + name(*o.Confirm)
	case o.OverBudget != nil:
		return "spend no more on " + name(o.OverBudget.Job) + ": " + o.OverBudget.Why
	}
	var p phrases
	job := o.Start
	p.add("%s", job.Mode)
	if job.Mode.Launches() {
		p.add("by %s", job.AgentName)
		p.add("try %v", job.Try)
	}
	p.add("iteration %v", job.Iteration)
	p.add("notes %q", job.Notes)
	p.add("revisions %q", job.Revisions)
	if job.Place != nil && job.Place.Proposal != nil {
		p.add("to %s", job.Place.Proposal.URL)
		p.add("on %v", job.Place.Proposal.Under)
		p.add("catching up", job.Place.Proposal.CatchUp)
		p.add("answering %v", job.Place.Proposal.Reviews)
	}
	p.add("findings %v", job.Findings)
	p.add("leaves the task open", job.Unticked)
	p.add("orphans %v", job.Orphans)
	if job.Place != nil {
		p.add("from %v", job.Place.From)
		p.add("checks %q", job.Place.LandCheck)
		p.add("not again %v", job.Place.Absorbed)
		p.add("in its own worktree", job.Place.Own)
	}
	return p.after("start " + name(job.ID))
}

func narrateReply(r reply) string {
	switch {
	case r.err != nil:
		return "refused: " + strings.Join(strings.Fields(r.err.Error()), " ")
	case r.value == nil:
		return "ok"
	default:
		data, _ := json.Marshal(r.value)
		return string(data)
	}
}
