package handoff

import (
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Resolved says in a sentence how a failure was once dealt with. It leaves out the operator's note.
func Resolved(r *beads.Resolution) string {
	if r.Answer == nil {
		return fmt.Sprintf("In pipeline %s the step got past it unaided (%s).", r.Pipeline, r.Response)
	}
	action, outcome := string(r.Answer.Action), ""
	if r.Answer.Agent != "" {
		action += " to " + text.Line(r.Answer.Agent)
	}
	if r.Worked {
		outcome = ", and the step succeeded"
	} else if r.Answer.Action == beads.Retry || r.Answer.Action == beads.Reassign {
		outcome = ", which has not led to success"
	}
	return fmt.Sprintf("%s answered Ask %s with %s%s.", text.Line(r.Answer.By), r.Ask, action, outcome)
}

// seenBefore returns that section of the page, or "" for a new failure.
func seenBefore(r *beads.Resolution) string {
	if r == nil {
		return ""
	}
	section := "## Seen before\n\n" + Resolved(r)
	if r.Ask != "" {
		section += fmt.Sprintf(" See [its page](%s.md).", r.Ask)
	}
	if r.Answer != nil && r.Answer.Note != "" {
		section += " The note was:\n\n" + block(r.Answer.Note)
	}
	return section + "\n\n"
}
