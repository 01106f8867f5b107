package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/diagram"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func newGraph(a *app) *cobra.Command {
	var (
		format string
		sets   []string
	)
	formats := map[string]func(*workflows.Workflow) string{"mermaid": diagram.Mermaid, "dot": diagram.DOT}
	cmd := &cobra.Command{
		Use:     "graph WORKFLOW",
		Short:   "Print a workflow's steps as a Mermaid or DOT diagram",
		Example: "  factory graph feature --format dot | dot -Tsvg > feature.svg",
		Args:    takes(1, 1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			draw := formats[strings.ToLower(format)]
			if draw == nil {
				return usagef("unknown format %q%s", format, text.Choices(format, slices.Sorted(maps.Keys(formats))))
			}
			inputs, err := a.parseInputs(sets)
			if err != nil {
				return err
			}
			valid, err := f.Validate(ctx, factory.Submission{Workflows: args, Inputs: inputs})
			paragraphs(a.Out, valid, func(d beads.Definition) { fmt.Fprint(a.Out, draw(d.Workflow)) })
			return err
		}),
	}
	cmd.Flags().StringVar(&format, "format", "mermaid", "print `FORMAT`: mermaid or dot")
	addSetFlag(cmd, &sets)
	return cmd
}
