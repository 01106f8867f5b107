package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
	"github.com/ralphfactory/ralph-factory/internal/ui/report"
	"github.com/ralphfactory/ralph-factory/internal/ui/tui"
)

func newReview(a *app) *cobra.Command {
	var (
		asJSON bool
		opts   driveOptions
	)
	cmd := &cobra.Command{
		Use:   "review [PIPELINE...]",
		Short: "Read finished pipelines' work, and merge, revise or discard it",
		Long: `Show each finished pipeline's task, what its agents and reviewers said, its proof, its own
changes and its cost. On a terminal, walk through them:
  left, right  the previous or the next pipeline
  up, down     scroll
  d            show or hide the diff
  m, r, x      merge, revise or discard it
  q            quit, and follow what is being merged or revised`,
		ValidArgsFunction: a.completePipelines(-1),
		RunE: func(cmd *cobra.Command, args []string) error {
			d := display.New(a.Out, int(opts.width), os.Getenv)
			if asJSON || d.Terminal() == nil || !isTerminal(a.In) {
				return a.printReviews(cmd.Context(), args, asJSON)
			}
			return a.onScreen(cmd.Context(), opts, func(ctx context.Context, f *factory.Factory) (tui.Session, error) {
				reviews, err := f.Reviews(ctx, args...)
				if err != nil || len(reviews) == 0 {
					return tui.Session{Said: []string{nothingToReview}}, err
				}
				return tui.Walk(ctx, f, reviews, tui.WatchOptions{Display: d, In: a.In, Command: a.command()})
			})
		},
	}
	addJSONFlag(cmd, &asJSON)
	addWidthFlag(cmd, &opts.width)
	return cmd
}

const nothingToReview = "Nothing waits for a review."

func (a *app) printReviews(ctx context.Context, names []string, asJSON bool) error {
	f, err := a.open(ctx, 0)
	if err != nil {
		return err
	}
	reviews, err := f.Reviews(ctx, names...)
	switch {
	case err != nil:
		return err
	case asJSON:
		return jsonview.Reviews(a.Out, reviews)
	case len(reviews) == 0:
		fmt.Fprintln(a.Out, nothingToReview)
	}
	opts := report.Options{All: len(names) > 0, Command: a.command()}
	paragraphs(a.Out, reviews, func(r factory.Review) {
		title := action.Title(r.Pipeline)
		fmt.Fprintf(a.Out, "%s\n%s\n%s", title, strings.Repeat("=", display.Cells(title)), report.Review(r, opts))
	})
	if next := report.Decisions(reviews, opts); len(next) > 0 {
		fmt.Fprintf(a.Out, "\n%s\n", report.Lines(next))
	}
	return nil
}

// onScreen shows a full-screen view. Afterwards it follows what the operator has reopened there, as resume would.
func (a *app) onScreen(ctx context.Context, opts driveOptions, show func(context.Context, *factory.Factory) (tui.Session, error)) error {
	unheard := *a
	if isTerminal(a.Err) { // Diagnostics would be written across the screen.
		unheard.Err = io.Discard
	}
	f, err := unheard.open(ctx, 0)
	if err != nil {
		return err
	}
	session, err := show(ctx, f)
	if err != nil {
		return errors.Join(err, f.Close(a.hurry))
	}
	for _, line := range session.Said {
		fmt.Fprintln(a.Out, line)
	}
	if len(session.Driven) == 0 {
		return f.Close(a.hurry)
	}
	opts.opened, opts.fulfilled = f, session.Fulfilled
	return a.drive(ctx, opts, func(context.Context, *factory.Factory) ([]factory.Pipeline, error) { return session.Driven, nil })
}
