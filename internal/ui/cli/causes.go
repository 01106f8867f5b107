package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
	"github.com/ralphfactory/ralph-factory/meter"
)

// paragraphs prints items with a blank line between each two.
func paragraphs[T any](w io.Writer, items []T, show func(T)) {
	for i, item := range items {
		if i > 0 {
			fmt.Fprintln(w)
		}
		show(item)
	}
}

func (a *app) causes(ctx context.Context, f *factory.Factory, opts failuresOptions) error {
	causes, err := f.Causes(ctx, opts.filter)
	switch {
	case err != nil:
		return err
	case opts.asJSON:
		return jsonview.Causes(a.Out, causes)
	case len(causes) == 0:
		fmt.Fprintln(a.Out, "No failures.")
	}
	paragraphs(a.Out, causes, func(c factory.Cause) {
		fmt.Fprintf(a.Out, "%s in %s", text.Count(c.Count, "failure"), text.Count(len(c.Pipelines), "pipeline"))
		if c.Usage != (meter.Usage{}) {
			fmt.Fprintf(a.Out, ", cost %s", cost(c.Usage))
		}
		fmt.Fprintf(a.Out, ": %s at %s; fingerprint %s\n", c.Type, text.Head(text.Line(text.List(c.Steps)), 80), c.Fingerprint)
		fmt.Fprintf(a.Out, "  First seen %s, last seen %s\n%s\n", clock(c.First), clock(c.Last), quote(c.Error))
		if opts.explain {
			a.printCompared(c.Compared)
		}
		a.printResolution("Dealt with", c.Resolution)
		if len(c.Asks) > 0 {
			fmt.Fprintf(a.Out, "  %s open: %s answer --all-like %s ACTION\n", text.Count(len(c.Asks), "Ask"), a.command(), c.Asks[0])
		}
	})
	return nil
}

func (a *app) printCompared(compared []string) {
	if len(compared) == 0 {
		fmt.Fprintln(a.Out, "  Compared: the type and the error.")
		return
	}
	fmt.Fprintf(a.Out, "  Compared, with the noise taken out:\n%s\n", quote(strings.Join(compared, "\n")))
}

// printResolution prints nothing for nil.
func (a *app) printResolution(label string, r *beads.Resolution) {
	if r == nil {
		return
	}
	fmt.Fprintf(a.Out, "  %s, %s: %s\n", label, clock(r.Time), handoff.Resolved(r))
	if r.Answer != nil && r.Answer.Note != "" {
		fmt.Fprintf(a.Out, "  The note was:\n%s\n", quote(r.Answer.Note))
	}
}

// printGroup prints Asks that share a fingerprint, with their error once.
func (a *app) printGroup(asks []factory.Ask) {
	first := asks[0]
	if len(asks) == 1 {
		a.printAsk(first)
		return
	}
	fmt.Fprintf(a.Out, "%d Asks have one cause, since %s; fingerprint %s\n", len(asks), clock(first.Opened), first.Fingerprint)
	a.printQuestion(first)
	var (
		rows   [][]string
		listed strings.Builder
	)
	for _, ask := range asks {
		rows = append(rows, []string{ask.ID, ask.Label() + ", step " + ask.Step})
	}
	table(&listed, rows)
	fmt.Fprintln(a.Out, text.Indent(listed.String(), "    "))
	fmt.Fprintf(a.Out, "  Handoff: %s, and the others' beside it\n", text.Printable(first.Handoff))
	fmt.Fprintf(a.Out, "  Answer:  %s answer --all-like %s ACTION    (%s)\n", a.command(), first.ID, text.List(first.Actions))
}
