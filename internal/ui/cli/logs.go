package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func newLogs(a *app) *cobra.Command {
	var (
		filter   factory.LogFilter
		readable bool
	)
	cmd := &cobra.Command{
		Use:               "logs PIPELINE [STEP]",
		Short:             "Show what attempts printed",
		Long:              "Show what attempts printed. On a terminal their control codes are made harmless.",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			filter.Pipeline = args[0]
			if len(args) == 2 {
				filter.Step = args[1]
			}
			if readable {
				return f.Activity(ctx, filter, (&activityPrinter{to: a.Out}).print)
			}
			if !isTerminal(a.Out) {
				return f.Logs(ctx, a.Out, filter)
			}
			safe := &text.Lines{Limit: 64 << 10, Each: func(line []byte) { fmt.Fprint(a.Out, text.Printable(text.Settled(string(line)))) }}
			defer safe.Flush()
			return f.Logs(ctx, safe, filter)
		}),
	}
	cmd.Flags().Var((*positive)(&filter.Attempt), "attempt", "only attempt `N`, counting all of a step's executions")
	cmd.Flags().BoolVar(&readable, "readable", false, "show what agents said and which tools they called, in place of their raw streams")
	cmd.Flags().BoolVarP(&filter.Follow, "follow", "f", false, "go on for as long as more may come")
	return cmd
}

func newEvents(a *app) *cobra.Command {
	var filter factory.EventFilter
	cmd := &cobra.Command{
		Use:               "events [PIPELINE]",
		Short:             "Print the journal as JSON lines",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			if len(args) == 1 {
				filter.Pipeline = args[0]
			}
			out := bufio.NewWriter(a.Out)
			err := f.Events(ctx, filter, func(e factory.Event) error {
				if err := jsonview.Event(out, e); err != nil || !filter.Follow {
					return err
				}
				return out.Flush()
			})
			return errors.Join(err, out.Flush())
		}),
	}
	cmd.Flags().BoolVarP(&filter.Follow, "follow", "f", false, "wait for new events, until the named pipeline ends")
	return cmd
}
