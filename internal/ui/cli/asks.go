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
	fmt.Fprintf(a.Out, "%s  %s, step %s, since %s\n", ask.ID, ask.Label(), text.Line(ask.Step), clock(ask.Opened))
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

// quote sets a step's own text apart from the factory's text.
func quote(s string) string { return text.Indent(text.Printable(s), "  | ") }
