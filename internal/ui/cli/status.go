package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
	"github.com/ralphfactory/ralph-factory/meter"
)

func newStatus(a *app) *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:               "status [PIPELINE]",
		Short:             "Show where pipelines stand, or one pipeline's steps",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			var (
				shown factory.Recent
				err   error
			)
			if asJSON || all || len(args) > 0 {
				shown.Pipelines, err = f.Pipelines(ctx, args...)
			} else {
				shown, err = f.Recent(ctx)
			}
			pipelines := shown.Pipelines
			if err == nil {
				if err := f.Collect(ctx); err != nil {
					a.warn(err.Error())
				}
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return jsonview.Pipelines(a.Out, pipelines)
			case len(pipelines) == 0:
				fmt.Fprintf(a.Out, "No pipelines yet. Start one with: %s run WORKFLOW\n", a.command())
				return nil
			case len(args) == 1:
				a.printSteps(pipelines[0])
			default:
				a.printPipelines(pipelines)
			}
			if shown.Earlier > 0 {
				fmt.Fprintf(a.Out, "\n%s ended earlier: %s status --all\n", text.Count(shown.Earlier, "pipeline"), a.command())
			}
			a.printNextSteps(pipelines)
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&all, "all", false, "list every pipeline, not only the unfinished ones and the latest to have ended")
	return cmd
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print a JSON array")
}

func (a *app) printPipelines(pipelines []factory.Pipeline) {
	rows := [][]string{{"ID", "NAME", "STATE", "STEPS", "STARTED", "COST", "AT"}}
	proofs := slices.ContainsFunc(pipelines, func(p factory.Pipeline) bool { return p.Proof != nil })
	if proofs {
		rows[0] = slices.Insert(rows[0], len(rows[0])-1, "PROOF")
	}
	for _, p := range pipelines {
		var (
			finished int
			at       []string
		)
		for _, b := range p.Beads {
			switch b.State {
			case beads.Done, beads.Skipped:
				finished++
			case beads.Pending, beads.Cancelled:
			default:
				at = append(at, fmt.Sprintf("%s (%s)", text.Line(b.Step+" "+b.Cycles.String()), b.State))
			}
		}
		if p.Awaits != "" {
			at = append(at, strings.TrimPrefix(p.Awaits, "it "))
		} else if p.Landing != "" && !p.Ended.IsZero() {
			at = append(at, string(p.Landing))
		}
		row := []string{p.ID, p.Label(), string(p.State), fmt.Sprintf("%d/%d", finished, len(p.Beads)), clock(p.Started), cost(p.Usage)}
		if proofs {
			row = append(row, wording.Word(p.Proof))
		}
		rows = append(rows, append(row, text.Head(text.List(at), 80)))
	}
	table(a.Out, rows)
}

func (a *app) printSteps(p factory.Pipeline) {
	fmt.Fprintf(a.Out, "%s is %s; it started %s", action.Title(p), p.State, clock(p.Started))
	if !p.Ended.IsZero() {
		fmt.Fprintf(a.Out, " and took %v", p.Ended.Sub(p.Started).Round(time.Millisecond))
	}
	if p.Branch != "" {
		fmt.Fprintf(a.Out, "\nbranch %s", text.Line(p.Branch+" "+p.URL))
	}
	if p.Proof != nil {
		fmt.Fprint(a.Out, strings.TrimSuffix("\nproof "+wording.Verdict(*p.Proof)+"\n"+wording.Findings(p.Proof.Findings), "\n"))
	}
	if p.Landing != "" {
		fmt.Fprintf(a.Out, "\nlanding %s", p.Landing)
	}
	if p.Awaits != "" {
		fmt.Fprintf(a.Out, "\n%s", text.Line(p.Awaits))
	}
	if u := p.Usage; u != (meter.Usage{}) {
		fmt.Fprintf(a.Out, "\n%d tokens in, %d out, cost %s", u.InputTokens, u.OutputTokens, cost(u))
	}
	fmt.Fprint(a.Out, "\n\n")
	rows := [][]string{{"STEP", "STATE", "ATTEMPTS", "AGENT", "TOKENS", "COST"}}
	if slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return b.Cycles != beads.Cycles{} }) {
		rows[0] = append(rows[0], "CYCLE")
	}
	for _, b := range p.Beads {
		rows = append(rows, []string{b.Step, string(b.State), fmt.Sprint(b.Attempts), b.Agent, tokens(b.Usage.Tokens()), cost(b.Usage), b.Cycles.String()})
	}
	table(a.Out, rows)
}

func (a *app) printNextSteps(pipelines []factory.Pipeline) {
	asks, resumable, stalls := 0, false, map[string]int{}
	for _, p := range pipelines {
		if p.Stalled != "" {
			stalls[p.Stalled]++
		}
		asks += p.OpenAsks
		resumable = resumable || p.State == beads.PipelineIsInterrupted || p.State == beads.PipelineIsPaused && p.OpenAsks == 0 && p.Awaits == ""
	}
	for _, why := range slices.Sorted(maps.Keys(stalls)) {
		fmt.Fprintf(a.Out, "\n%s stalled at %s\n", text.Count(stalls[why], "pipeline"), text.Line(why))
	}
	if asks > 0 {
		fmt.Fprintf(a.Out, "\n%s open: %s asks\n", text.Count(asks, "Ask"), a.command())
	}
	if slices.ContainsFunc(pipelines, func(p factory.Pipeline) bool { return p.Landing == beads.Ready && !p.Ended.IsZero() }) {
		fmt.Fprintf(a.Out, "\nWork is ready: %s review\n", a.command())
	}
	if resumable {
		fmt.Fprintf(a.Out, "\nTo carry on: %s resume\n", a.command())
	}
}

func cost(u meter.Usage) string { return text.Cost(u) }

func tokens(n int64) string {
	if n == 0 {
		return "-"
	}
	return fmt.Sprint(n)
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func table(w io.Writer, rows [][]string) { fmt.Fprint(w, text.Table(rows)) }
