package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

type failuresOptions struct {
	filter                 factory.FailureFilter
	since                  string
	asJSON, group, explain bool
}

func newFailures(a *app) *cobra.Command {
	var opts failuresOptions
	cmd := &cobra.Command{
		Use:               "failures [PIPELINE]",
		Short:             "List every failed attempt, and what was done about it",
		Example:           "  factory failures --since 12h --type timeout",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			if len(args) == 1 {
				if opts.filter.Pipeline != "" {
					return usagef("name the pipeline once, with or without --pipeline")
				}
				opts.filter.Pipeline = args[0]
			}
			return a.failures(ctx, f, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.filter.Pipeline, "pipeline", "", "only those of `PIPELINE`")
	flags.StringVar(&opts.filter.Step, "step", "", "only those of `STEP`")
	flags.StringVar((*string)(&opts.filter.Type), "type", "", "only those of the failure `TYPE`")
	flags.StringVar(&opts.since, "since", "", "only those since `WHEN`: 90m, 12h, 2d, a date or a date and time")
	flags.BoolVar(&opts.group, "group", false, "rank the causes by count and cost")
	flags.BoolVar(&opts.explain, "explain", false, "show what each fingerprint was made of, and what differs from the attempt before")
	addJSONFlag(cmd, &opts.asJSON)
	return cmd
}

func (a *app) failures(ctx context.Context, f *factory.Factory, opts failuresOptions) (err error) {
	opts.filter.Since, err = parseSince(opts.since, a.now())
	if err != nil {
		return err
	}
	if opts.group {
		return a.causes(ctx, f, opts)
	}
	failures, err := f.Failures(ctx, opts.filter)
	switch {
	case err != nil:
		return err
	case opts.asJSON:
		return jsonview.Failures(a.Out, failures)
	case len(failures) == 0:
		fmt.Fprintln(a.Out, "No failures.")
	}
	paragraphs(a.Out, failures, func(failure factory.Failure) {
		fmt.Fprintf(a.Out, "%s  %s (%s), step %s", clock(failure.Time), text.Line(failure.Name), failure.Pipeline, text.Line(failure.Step))
		if failure.Attempt > 0 {
			fmt.Fprintf(a.Out, ", attempt %d", failure.Attempt)
		}
		if failure.Agent != "" {
			fmt.Fprintf(a.Out, " by %s", text.Line(failure.Agent))
		}
		fmt.Fprintf(a.Out, "\n  %s, then %s; fingerprint %s\n%s\n", failure.Type, failure.Response, failure.Fingerprint, quote(failure.Error))
		if opts.explain {
			a.printCompared(failure.Compared)
			a.printDifference(failure.Differs)
		}
		a.printResolution("Seen before", failure.SeenBefore)
	})
	return nil
}

// printDifference prints nothing for nil.
func (a *app) printDifference(d *factory.Difference) {
	switch {
	case d == nil:
	case d.Same:
		fmt.Fprintf(a.Out, "  The same error as in attempt %d.\n", d.Attempt)
	case len(d.Gone)+len(d.New) == 0:
		fmt.Fprintf(a.Out, "  It differs from attempt %d only in lines beyond these; factory logs has them all.\n", d.Attempt)
	default:
		var lines []string
		for _, line := range d.Gone {
			lines = append(lines, "- "+line)
		}
		for _, line := range d.New {
			lines = append(lines, "+ "+line)
		}
		fmt.Fprintf(a.Out, "  What differs from attempt %d:\n%s\n", d.Attempt, quote(strings.Join(lines, "\n")))
	}
}

func parseSince(s string, now time.Time) (time.Time, error) { return parseMoment("--since", s, now) }

// parseMoment reads a flag's age or moment. A moment with no zone is in the zone of now.
func parseMoment(flag, s string, now time.Time) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(s); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), now.Location()); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, usagef("%s %q must be an age such as 90m, 12h or 2d, or a time such as 2026-01-31 or '2026-01-31 22:00'", flag, s)
}
