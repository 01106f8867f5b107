package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
)

func newPause(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "pause PIPELINE",
		Short:             "Let no new step of a pipeline start",
		Long:              "Let no new step of a pipeline start until it is resumed. Steps that have started run on.",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			p, err := f.Pause(ctx, args[0])
			if err == nil {
				fmt.Fprintf(a.Out, "Paused %s; steps that have started run on. To carry on: %s resume %s\n", title(p), a.command(), p.ID)
			}
			return err
		}),
	}
}

func newCancel(a *app) *cobra.Command {
	return &cobra.Command{
		Use:               "cancel PIPELINE",
		Short:             "End a pipeline and its processes, keeping its work",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			p, err := f.Cancel(ctx, args[0])
			if err == nil {
				fmt.Fprintf(a.Out, "Cancelled %s; its work is kept.\n", title(p))
			}
			return err
		}),
	}
}
