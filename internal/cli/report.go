package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/jsonview"
)

func newReport(a *app) *cobra.Command {
	var (
		since  string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show what each step has used and cost, across runs",
		Args:  takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) error {
			from, err := parseSince(since, a.now())
			if err != nil {
				return err
			}
			steps, err := f.Usage(ctx, from)
			switch {
			case err != nil:
				return err
			case asJSON:
				return jsonview.Usage(a.Out, steps)
			case len(steps) == 0:
				fmt.Fprintln(a.Out, "No step has reported any usage.")
				return nil
			}
			rows := [][]string{{"WORKFLOW", "STEP", "RUNS", "ATTEMPTS", "TOKENS", "LEAST", "MEAN", "MOST", "COST"}}
			for _, s := range steps {
				rows = append(rows, []string{
					s.Name, s.Step, fmt.Sprint(s.Runs), fmt.Sprint(s.Attempts), tokens(s.Usage.Tokens()),
					tokens(s.LeastTokens), tokens(s.Usage.Tokens() / int64(s.Runs)), tokens(s.MostTokens), cost(s.Usage),
				})
			}
			table(a.Out, rows)
			return nil
		}),
	}
	cmd.Flags().StringVar(&since, "since", "", "only what happened since `WHEN`: 90m, 12h, 2d, a date or a date and time")
	addJSONFlag(cmd, &asJSON)
	return cmd
}
