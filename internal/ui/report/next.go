package report

import (
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Command is a line to type, and what it is for.
type Command struct{ Line, Purpose string }

// mostDiffs is how many branches get a command; for the other branches only the id differs.
const mostDiffs = 3

// Next returns what the operator may want to type, in order.
func Next(r factory.Report, opts Options) (commands []Command) {
	add := func(purpose, args string) { commands = append(commands, Command{opts.Command + " " + args, purpose}) }
	if len(r.Finished)+len(r.Unfinished) == 0 && r.Since.IsZero() {
		add("Start a pipeline", "run WORKFLOW")
	}
	all := groups(r.Asks)
	shown := first(all, mostEntries, opts)
	for _, group := range shown {
		add(answer(group))
	}
	if len(shown) < len(all) {
		add("See the other Asks", "asks")
	}
	if slices.ContainsFunc(r.Unfinished, func(p factory.Standing) bool { return p.State != beads.PipelineIsRunning }) {
		add("Carry on with what nothing drives", "resume")
	}
	for _, b := range first(r.Branches, mostDiffs, opts) {
		add("Review "+b.Name, "diff "+b.Pipeline)
	}
	if slices.ContainsFunc(r.Finished, func(p factory.Standing) bool { return p.Landing == beads.Ready }) {
		add("Go through the work, to merge, revise or discard each piece", "review")
		add("Merge all that is not doubted", "merge --all")
	}
	return commands
}

func answer(group []factory.Ask) (purpose, args string) {
	ask := group[0]
	who, args := place(ask), "answer "+ask.ID
	if len(group) > 1 {
		who, args = fmt.Sprintf("the %d steps stopped by %s", len(group), ask.FailureType), "answer --all-like "+ask.ID
	}
	others := " (or " + text.List(ask.Actions[1:]) + ")"
	switch ask.Kind {
	case beads.ApprovalAsk:
		return "Approve " + who + others, args + " approve"
	case beads.QuestionAsk:
		return "Reply to " + who + others, args + " retry --note 'YOUR ANSWER'"
	default:
		return "Retry " + who + others, args + " retry"
	}
}
