package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/internal/ui/tui"
)

func newWatch(a *app) *cobra.Command {
	var width positive
	cmd := &cobra.Command{
		Use:   "watch [PIPELINE...]",
		Short: "Follow pipelines and answer Asks on a full-screen board",
		Long: `Show the named pipelines, or all, on a full-screen board: their steps, live output
and cost, and the Asks that wait for you. It drives only what you merge or revise
there, and follows that after you quit.

  up, down   move in a pane
  tab        go to the next pane
` + actionKeys() + `  v          review a pipeline's work
  esc        follow the work again
  q          quit`,
		ValidArgsFunction: a.completePipelines(-1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.watch(cmd.Context(), display.New(a.Out, int(width), os.Getenv), args)
		},
	}
	addWidthFlag(cmd, &width)
	return cmd
}

// actionKeys returns a line of help for the key of each action.
func actionKeys() string {
	var lines strings.Builder
	for _, row := range action.All() {
		fmt.Fprintf(&lines, "  %-10s %s\n", row.Key, strings.ToLower(row.Short[:1])+row.Short[1:])
	}
	return lines.String()
}

func (a *app) watch(ctx context.Context, d *display.Context, names []string) error {
	if d.Terminal() == nil || !isTerminal(a.In) {
		return usagef("watch needs a terminal; elsewhere use status, or events -f")
	}
	return a.onScreen(ctx, driveOptions{}, func(ctx context.Context, f *factory.Factory) (tui.Session, error) {
		opts := tui.WatchOptions{Display: d, In: a.In, Command: a.command()}
		if len(names) > 0 {
			named, err := f.Pipelines(ctx, names...)
			if err != nil {
				return tui.Session{}, err
			}
			opts.Pipelines = ids(named)
		}
		return tui.Watch(ctx, f, opts)
	})
}
