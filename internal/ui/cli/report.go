package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
	"github.com/ralphfactory/ralph-factory/internal/ui/report"
)

type reportOptions struct {
	since, format         string
	asJSON, markdown, all bool
}

func newReport(a *app) *cobra.Command {
	var opts reportOptions
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Show what finished, what waits, what it cost, and what to type next",
		Example: "  factory report --since 12h",
		Args:    takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) error {
			return a.printReport(ctx, f, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.since, "since", "", "only what happened since `WHEN`: 90m, 12h, 2d, a date or a date and time")
	flags.StringVar(&opts.format, "format", "", "print `FORMAT`: text (the default), markdown or json")
	flags.BoolVar(&opts.markdown, "markdown", false, "print Markdown")
	flags.BoolVar(&opts.asJSON, "json", false, "print a JSON object")
	flags.BoolVar(&opts.all, "all", false, "do not shorten long lists")
	return cmd
}

// chosenFormat returns the format that the flags agree on.
func (o reportOptions) chosenFormat() (string, error) {
	formats, format := []string{"text", "markdown", "json"}, strings.ToLower(o.format)
	if format == "md" {
		format = "markdown"
	}
	for flag, given := range map[string]bool{"markdown": o.markdown, "json": o.asJSON} {
		if given && format != "" && format != flag {
			return "", usagef("choose one format, with --format, --markdown or --json")
		} else if given {
			format = flag
		}
	}
	if format != "" && !slices.Contains(formats, format) {
		return "", usagef("unknown format %q%s", o.format, text.Choices(o.format, formats))
	}
	return format, nil
}

func (a *app) printReport(ctx context.Context, f *factory.Factory, opts reportOptions) error {
	format, err := opts.chosenFormat()
	if err != nil {
		return err
	}
	since, err := parseSince(opts.since, a.now())
	if err != nil {
		return err
	}
	r, err := f.Report(ctx, factory.ReportOptions{Since: since})
	if err != nil {
		return err
	}
	style := report.Options{Markdown: format == "markdown", All: opts.all || format == "json", Command: a.command(), Zone: time.Local}
	if format == "json" {
		return jsonview.Report(a.Out, r, report.Next(r, style))
	}
	_, err = io.WriteString(a.Out, report.Render(r, style))
	return err
}
