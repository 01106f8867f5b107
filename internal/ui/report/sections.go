package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// groups returns the Asks by cause, with the largest group first.
func groups(asks []factory.Ask) [][]factory.Ask {
	all := factory.GroupAsks(asks)
	slices.SortStableFunc(all, func(a, b []factory.Ask) int { return len(b) - len(a) })
	return all
}

func place(ask factory.Ask) string { return ask.Label() + " at " + ask.Step }

// places names each place once, with the number of its Asks if there are several.
func places(asks []factory.Ask) (all []string) {
	counts := map[string]int{}
	for _, ask := range asks {
		counts[place(ask)]++
		if counts[place(ask)] == 1 {
			all = append(all, place(ask))
		}
	}
	return each(all, func(name string) string {
		if counts[name] > 1 {
			return fmt.Sprintf("%s (%d)", name, counts[name])
		}
		return name
	})
}

// doubted lists the work that must not be trusted unread, whether it has ended or not.
func (w *writer) doubted() {
	doubted := slices.DeleteFunc(slices.Concat(w.Unfinished, w.Finished), func(p factory.Standing) bool {
		return p.Proof == nil || p.Proof.Verdict != beads.Doubted || p.State == beads.PipelineIsAborted
	})
	section(w, "Doubted", doubted, mostEntries, func(shown []factory.Standing) {
		for _, p := range shown {
			title := fmt.Sprintf("%s (%s) is %s", label(p), p.ID, wording.Verdict(*p.Proof))
			w.add(w.page.entry(title, excerpt(wording.Findings(p.Proof.Findings)), "To see what was tried: "+w.opts.Command+" proof "+p.ID))
		}
	})
}

func (w *writer) asks() {
	section(w, "Waiting for you", groups(w.Asks), mostEntries, func(shown [][]factory.Ask) {
		for _, group := range shown {
			w.add(w.group(group))
		}
	})
}

func (w *writer) group(asks []factory.Ask) string {
	ask := asks[0]
	since := fmt.Sprintf(" (%s, since %s)", ask.ID, w.clock(ask.Opened))
	if ask.Kind == beads.ApprovalAsk {
		return w.page.entry(place(ask)+" needs your approval"+since, excerpt(ask.Text))
	}
	who, remarks := place(ask), []string{handoff.Why(ask.FailureType, ask.Reason, ask.Attempts)}
	if len(asks) > 1 {
		who, remarks = fmt.Sprintf("%d Asks with one cause", len(asks)), append(remarks, "It holds up "+w.some(places(asks))+".")
	}
	if ask.SeenBefore != nil {
		remarks = append(remarks, "Seen before: "+resolved(ask.SeenBefore))
	}
	return w.page.entry(fmt.Sprintf("%s: %s%s", who, ask.FailureType, since), excerpt(ask.Text), remarks...)
}

func resolved(r *beads.Resolution) string {
	if r.Answer == nil || r.Answer.Note == "" {
		return handoff.Resolved(r)
	}
	return handoff.Resolved(r) + " The note: " + text.Head(r.Answer.Note, widestLine)
}

func label(p factory.Standing) string {
	return text.Head(p.Label(), widestCell)
}

// unfinished leaves out the pipelines that the Asks have accounted for.
func (w *writer) unfinished() {
	rest := slices.DeleteFunc(slices.Clone(w.Unfinished), func(p factory.Standing) bool { return p.OpenAsks > 0 })
	table(w, "Not finished", rest, []string{"Pipeline", "Name", "State", "Steps", "Cost", "Why"}, func(p factory.Standing) []string {
		left := slices.DeleteFunc(slices.Clone(p.Beads), func(b factory.Bead) bool { return b.State.Final() })
		progress := fmt.Sprintf("%d/%d", len(p.Beads)-len(left), len(p.Beads))
		return []string{p.ID, label(p), string(p.State), progress, text.Cost(p.Usage), text.Head(p.Why, widestCell)}
	})
}

// finished puts first the pipelines that there is something to say of, and then the latest.
func (w *writer) finished() {
	concern := func(p factory.Standing) int {
		if p.State == beads.PipelineIsAborted {
			return 2
		}
		if p.Proof != nil && p.Proof.Verdict == beads.Doubted {
			return 3
		}
		return min(len(p.Why), 1)
	}
	sorted := slices.SortedStableFunc(slices.Values(w.Finished), func(a, b factory.Standing) int {
		return cmp.Or(concern(b)-concern(a), b.Ended.Compare(a.Ended))
	})
	table(w, "Finished", sorted, []string{"Pipeline", "Name", "State", "Proof", "Ended", "Took", "Cost", "Remark"}, func(p factory.Standing) []string {
		return []string{p.ID, label(p), outcome(p), wording.Word(p.Proof), w.clock(p.Ended), took(p.Ended.Sub(p.Started)), text.Cost(p.Usage), text.Head(p.Why, widestCell)}
	})
}

// outcome is a finished pipeline's state, with what has become of its work once that is settled.
func outcome(p factory.Standing) string {
	if p.Landing == beads.Merged || p.Landing == beads.Discarded {
		return fmt.Sprintf("%s, %s", p.State, p.Landing)
	}
	return string(p.State)
}

func took(d time.Duration) string {
	switch {
	case d < time.Second:
		return "<1s"
	case d < time.Hour:
		return d.Round(time.Second).String()
	default:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	}
}

func (w *writer) branches() {
	pipelines := map[string]factory.Standing{}
	for _, p := range w.Finished {
		pipelines[p.ID] = p
	}
	table(w, "Branches to review", w.Branches, []string{"Branch", "Name", "State", "Proof", "Changes", "Pull request"}, func(b factory.Branch) []string {
		p := pipelines[b.Pipeline]
		return []string{b.Name, label(p), string(p.State), wording.Word(p.Proof), fmt.Sprintf("%s, +%d -%d", text.Count(b.Files, "file"), b.Added, b.Deleted), b.URL}
	})
}

func (w *writer) causes() {
	section(w, "What failed", w.Causes, mostEntries, func(shown []factory.Cause) {
		for _, c := range shown {
			w.add(w.cause(c))
		}
	})
}

func (w *writer) cause(c factory.Cause) string {
	facts := []string{fmt.Sprintf("%s in %s", text.Count(c.Count, "time"), text.Count(len(c.Pipelines), "pipeline"))}
	if c.Usage != (meter.Usage{}) {
		facts = append(facts, "cost "+text.Cost(c.Usage))
	}
	var remarks []string
	if c.Recovered == c.Count {
		facts = append(facts, "recovered")
	} else if c.Recovered > 0 {
		facts = append(facts, fmt.Sprint(c.Recovered, " recovered"))
	}
	switch {
	case len(c.Asks) > 0:
		facts = append(facts, "waits for you as "+c.Asks[0])
	case c.Recovered == 0:
		facts = append(facts, "not recovered")
	}
	if len(c.Asks) == 0 && c.Resolution != nil && c.Resolution.Answer != nil {
		remarks = append(remarks, resolved(c.Resolution))
	}
	return w.page.entry(fmt.Sprintf("%s at %s: %s", c.Type, w.some(c.Steps), text.List(facts)), excerpt(c.Error), remarks...)
}

// steps keeps the workflows' order, unless some must be left out: then the dearest come first.
func (w *writer) steps() {
	steps := slices.Clone(w.Steps)
	if len(first(steps, mostRows, w.opts)) < len(steps) {
		slices.SortStableFunc(steps, func(a, b factory.StepUsage) int {
			costA, _ := a.Usage.Cost()
			costB, _ := b.Usage.Cost()
			return cmp.Or(cmp.Compare(costB, costA), cmp.Compare(b.Usage.Tokens(), a.Usage.Tokens()))
		})
	}
	tokens := func(n int64) string {
		if n == 0 {
			return "-"
		}
		return fmt.Sprint(n)
	}
	header := []string{"Workflow", "Step", "Runs", "Attempts", "Tokens", "Least", "Mean", "Most", "Cost"}
	table(w, "Usage by step", steps, header, func(s factory.StepUsage) []string {
		return []string{
			s.Name, s.Step, fmt.Sprint(s.Runs), fmt.Sprint(s.Attempts), tokens(s.Usage.Tokens()),
			tokens(s.LeastTokens), tokens(s.Usage.Tokens() / int64(s.Runs)), tokens(s.MostTokens), text.Cost(s.Usage),
		}
	})
}
