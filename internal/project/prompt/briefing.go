package prompt

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// writeBriefing tells an agent what has happened at the pipeline's other steps.
func writeBriefing(b *strings.Builder, brief protocol.Briefing, red *escalation.Failure) {
	if red != nil {
		fmt.Fprintf(b, "# The checks failed before this work began\n\nOn the commit that the pipeline started from, they gave:\n\n%s\n\n", text.Fence(red.Error))
	}
	if len(brief.Answers) > 0 {
		b.WriteString("# What the operator has said at other steps\n\nThese words settle what they speak of, even where the task says otherwise.\n\n")
	}
	for _, x := range brief.Answers {
		if x.Question != "" {
			fmt.Fprintf(b, "The step %s asked:\n\n%s\n\n", x.Step, text.Fence(x.Question))
		}
		if x.Answer.Action == beads.MarkDone {
			fmt.Fprintf(b, "The operator has declared the step %s done. Its work was there already, or has been finished by hand, so its change may be empty.\n\n", x.Step)
		}
		if x.Answer.Note != "" {
			fmt.Fprintf(b, "At the step %s the operator said %s, with this note:\n\n%s\n\n", x.Step, x.Answer.Action, text.Fence(x.Answer.Note))
		}
	}
	if len(brief.Checked) > 0 {
		b.WriteString("# What has been checked\n\n")
	}
	for _, c := range brief.Checked {
		writeChecked(b, c)
	}
	if brief.Raised != "" {
		fmt.Fprintf(b, "# Your earlier findings\n\nYou have sent this work back before, with this report. See first whether each finding has been dealt with.\n\n%s\n\n", text.Fence(brief.Raised))
	}
}

func writeChecked(b *strings.Builder, c protocol.Checked) {
	switch {
	case c.State != beads.Done:
		fmt.Fprintf(b, "The step %s is %s. Its work is not in the workspace, and its checks have not passed.\n\n", c.Step, c.State)
		return
	case len(c.Checks) == 0:
		fmt.Fprintf(b, "No check ran after the step %s, because the project names none. Nothing shows that its work runs.\n\n", c.Step)
	default:
		fmt.Fprintf(b, "After the step %s, the factory ran these, and each passed:\n\n%s\n\n", c.Step, text.Fence(strings.Join(c.Checks, "\n")))
	}
	if c.Proof == nil || c.Proof.Verdict == beads.Unchecked {
		return
	}
	proof := *c.Proof
	proof.Checks = nil
	fmt.Fprintf(b, "It also tested whether that can be trusted:\n\n%s\n\n", text.Fence(wording.Whole(proof)))
	if proof.Verdict == beads.Doubted {
		b.WriteString("Judge each finding. A declared reason is the builder's claim, and holds only if the task asks for that change. A finding can also be a false alarm.\n\n")
	}
}

// waysOn follows every failure of the checks, since an agent that sees no honest way on is the one that games them.
const waysOn = "If a test is wrong, or contradicts the task, do not work around it: correct it and give the reason as changed_checks, or report that you are blocked.\n\n"

// doubted follows the findings of a proof.
const doubted = `The checks passed, but the factory tested them and doubts that they show what they should. There are two honest ways on:

1. Mend the code, so that the checks pass as they were, with nothing skipped, silenced, special-cased or left in a file that git ignores.
2. If the task changes the behaviour that a test pins, or the test is wrong, keep your change to it, and say which and why as changed_checks when you signal completion. If only the operator can settle that, report that you are blocked.

If a finding is mistaken, leave the work as it is, and say why in your summary. You are sent back only this once. What is still found then is shown to the reviewer and the operator, so hiding it gains nothing.

`
