package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func newAsks(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "asks [PIPELINE]",
		Short:             "List the questions that wait for you",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			asks, err := f.Asks(ctx, args...)
			switch {
			case err != nil:
				return err
			case asJSON:
				return jsonview.Asks(a.Out, asks)
			case len(asks) == 0:
				fmt.Fprintln(a.Out, "No open Asks.")
			}
			paragraphs(a.Out, factory.GroupAsks(asks), a.printGroup)
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printAsk(ask factory.Ask) {
	fmt.Fprintf(a.Out, "%s  %s, step %s, since %s\n", ask.ID, text.Line(ask.Name), text.Line(ask.Step), clock(ask.Opened))
	a.printQuestion(ask)
	if ask.Handoff != "" {
		fmt.Fprintf(a.Out, "  Handoff: %s\n", text.Printable(ask.Handoff))
	}
	fmt.Fprintf(a.Out, "  Answer:  %s answer %s ACTION    (%s)\n", a.command(), ask.ID, text.List(ask.Actions))
	if ask.Alike > 0 {
		fmt.Fprintf(a.Out, "  Add --all-like to answer the %s with this cause too.\n", text.Count(ask.Alike, "other Ask"))
	}
}

func (a *app) printQuestion(ask factory.Ask) {
	if ask.Kind == beads.ApprovalAsk {
		fmt.Fprintln(a.Out, "  The step needs your approval.")
	} else {
		fmt.Fprintf(a.Out, "  %s: %s\n", ask.FailureType, handoff.Why(ask.FailureType, ask.Reason, ask.Attempts))
	}
	fmt.Fprintln(a.Out, quote(ask.Text))
	a.printResolution("Seen before", ask.SeenBefore)
}

// quote sets a step's own text apart from the factory's.
func quote(s string) string { return text.Indent(text.Printable(s), "  | ") }

func newAnswer(a *app) *cobra.Command {
	var (
		answer  factory.Answer
		allLike bool
	)
	cmd := &cobra.Command{
		Use:   "answer ASK ACTION",
		Short: "Answer an Ask",
		Long: `Answer an Ask. It takes effect at once where the pipeline is being driven;
otherwise it is saved until you resume. The first answer wins.

  retry      start a new round with fresh attempts
  reassign   the same, with the agent given by --agent
  done       you did the work by hand; the step's evidence is checked
  skip       go on without the step
  abort      end the pipeline, keeping its work
  approve    let the pipeline past an approve step
  reject     refuse an approve step, which aborts the pipeline`,
		Example:           "  factory answer feature retry --note 'The fixture is in testdata/'\n  factory answer --all-like feature retry",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completeAnswer,
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			answer.Ask, answer.Action = args[0], beads.Action(args[1])
			if allLike {
				return a.answerAlike(ctx, f, answer)
			}
			receipt, err := f.Answer(ctx, answer)
			if err != nil {
				return err
			}
			fmt.Fprintf(a.Out, "Answered %s (step %s): %s.\n", receipt.Ask, text.Line(receipt.Step), answer.Action)
			if receipt.Lesson != nil {
				a.printAdded(*receipt.Lesson)
			}
			if receipt.Saved {
				fmt.Fprintf(a.Out, "It is saved. To carry on: %s resume %s\n", a.command(), receipt.Pipeline)
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&answer.Note, "note", "", "pass `TEXT` to the step's next attempts")
	flags.StringVar(&answer.Agent, "agent", "", "the `NAME` of the agent to reassign the step to")
	flags.BoolVar(&answer.Lesson, "lesson", false, "also keep the note as a lesson for the step's agent")
	flags.BoolVar(&allLike, "all-like", false, "answer every open Ask that has the same cause")
	flags.BoolVar(&answer.Reload, "reload", false, "first take the workflow's file as it now is, for the steps not yet done")
	return cmd
}
