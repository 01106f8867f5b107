package escalation

import "github.com/ralphfactory/ralph-factory/escalation/internal/logline"

// cause compares outputs by what went wrong. What went well on the way counts
// only if the output does not say exactly what failed: it is then the one sign
// of how far the command came.
type cause struct {
	failure, passes, chatter lineSet

	exact   bool // a line names a failed test, a value or a diagnostic
	alarm   bool
	located bool
	crash   bool
}

func (c *cause) add(l logline.Line) {
	switch l.Kind {
	case logline.Decoration, logline.Progress:
	case logline.Waiting, logline.Narration:
		c.chatter.add(l)
	case logline.Passed:
		c.passes.add(l)
	default:
		c.failure.add(l)
		c.exact = c.exact || l.Kind >= logline.Value
		c.alarm = c.alarm || l.Kind == logline.Alarm
		c.located = c.located || l.Located
		c.crash = c.crash || l.Crash
	}
}

func (c *cause) result() *lineSet {
	exact := c.exact || c.alarm && c.located
	if !exact {
		c.failure.merge(&c.chatter)
	}
	if !exact || c.crash { // a test that crashes its runner is not named
		c.failure.merge(&c.passes)
	}
	return &c.failure
}
