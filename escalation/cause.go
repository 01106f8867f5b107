package escalation

import (
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation/internal/logline"
)

// cause compares outputs by what went wrong. The more exactly an output names
// the cause, the less the rest counts. If the cause is vague, the rest is the only
// sign of what happened and of how far the command came.
type cause struct {
	failure, chatter evidence
	warnings, passes lineSet
	step             string // the last step of a build, unless the run went on from it

	exact   bool // a line names a failed test, a value or a diagnostic
	verdict bool // a failed test in particular
	alarm   bool
	located bool
	crash   bool
}

func (c *cause) add(l logline.Line) {
	switch {
	case l.Kind <= logline.Progress:
	case l.Kind == logline.Step:
		c.step = l.Essence
	case l.Kind <= logline.Narration:
		c.step = ""
		c.chatter.add(l)
	case l.Kind == logline.Passed:
		c.step = ""
		c.passes.add(l.Essence, l.Kind)
	case l.Warning:
		c.warnings.add(l.Essence, l.Kind)
	default:
		c.failure.add(l)
		names := strings.Contains(l.Essence, " ") // a bare "FAILED" does not
		c.exact = c.exact || l.Kind >= logline.Value && names
		c.verdict = c.verdict || l.Verdict && names
		c.alarm = c.alarm || l.Kind >= logline.Alarm
		c.located = c.located || l.Located
		c.crash = c.crash || l.Crash
	}
}

func (c *cause) result() *lineSet {
	placed := c.alarm && c.located
	exact := c.exact || placed
	lines := c.failure.lines(placed)
	if tested := c.verdict && placed; !tested { // a build that is up to date does not warn again
		lines.merge(&c.warnings)
	}
	if !exact {
		if c.step != "" {
			c.chatter.sure.add(c.step, logline.Step)
		}
		lines.merge(c.chatter.lines(c.alarm))
	}
	if !exact || c.crash { // a test that crashes its runner is not named
		lines.merge(&c.passes)
	}
	return lines
}

// evidence keeps lines until it is known whether their outlines will do.
type evidence struct {
	sure               lineSet // the lines that are their own outline
	essences, outlines lineSet // the others, both ways
}

func (e *evidence) add(l logline.Line) {
	if l.Outline == l.Essence {
		e.sure.add(l.Essence, l.Kind)
		return
	}
	e.essences.add(l.Essence, l.Kind)
	e.outlines.add(l.Outline, l.Kind)
}

func (e *evidence) lines(outlined bool) *lineSet {
	if outlined {
		e.sure.merge(&e.outlines)
	} else {
		e.sure.merge(&e.essences)
	}
	return &e.sure
}
