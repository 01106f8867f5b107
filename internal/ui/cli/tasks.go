package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func newTasks(a *app) *cobra.Command {
	var (
		asJSON bool
		given  factory.Submission
	)
	cmd := &cobra.Command{
		Use:   "tasks SOURCE",
		Short: "Show how a list of tasks is read",
		Long: `Show the tasks of a file, a folder or GitHub as run --tasks would take them, the order that
they are done in, and what is left out and why. Nothing is started or changed.
With --json the tasks go to stdout, with their descriptions, and the rest to stderr.`,
		Example: "  factory tasks prd.json\n  factory tasks specs/001-login/tasks.md --order parallel --json",
		Args:    takes(1, 1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			given.Tasks = args[0]
			list, err := f.TasksOf(ctx, given)
			if err != nil {
				return err
			}
			if asJSON {
				printReading(a.Err, list)
				return jsonview.Tasks(a.Out, list.Tasks)
			}
			printTasks(a.Out, list.Tasks)
			printReading(a.Out, list)
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	addLabelFlag(cmd, &given.Labels)
	addOrderFlag(cmd, &given.Order)
	return cmd
}

func addLabelFlag(cmd *cobra.Command, labels *[]string) {
	cmd.Flags().StringArrayVar(labels, "label", nil, "take only the issues with the label `NAME`; may be repeated, and all must be there")
}

func addOrderFlag(cmd *cobra.Command, order *string) {
	cmd.Flags().StringVar(order, "order", "", "do the tasks in `ORDER`, sequence or parallel, whatever their list implies")
}

func printTasks(w io.Writer, tasks []factory.Task) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATUS\tDEPENDS ON\tTITLE")
	for _, t := range tasks {
		depends := text.Head(strings.Join(t.DependsOn, ", "), 40)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Line(t.ID), t.Status, text.Line(cmp.Or(depends, "-")), text.Line(text.Head(t.Title, 100)))
	}
	fmt.Fprintln(table)
	_ = table.Flush() // As for any other line that cannot be printed.
}

// printReading says what a list comes to, and what was left out of it.
func printReading(w io.Writer, list factory.TaskList) {
	count := map[string]int{}
	for _, t := range list.Tasks {
		count[t.Status]++
	}
	fmt.Fprintf(w, "%s: %d open, %d done, %d blocked.\nOrder: %s, since %s.\n",
		text.Count(len(list.Tasks), "task"), count["open"], count["done"], count["blocked"], list.Order, list.Why)
	if len(list.LeftOut) > 0 {
		fmt.Fprintln(w, "\nLeft out:")
	}
	for _, o := range list.LeftOut {
		fmt.Fprintf(w, "  %s: %s: %s\n", text.Line(tasks.Place(o.File, o.Line)), text.Line(text.Head(o.Text, 80)), text.Line(o.Why))
	}
}
