package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

func newValidate(a *app) *cobra.Command {
	var sets []string
	cmd := &cobra.Command{
		Use:   "validate [WORKFLOW...]",
		Short: "Check workflows and the configuration without running anything",
		Long: `Check the named workflows, or all in .ralph/workflows, and the configuration.
Every problem is printed as file:line:column: message. Inputs need not be given.`,
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			return a.validate(ctx, f, args, sets)
		}),
	}
	addSetFlag(cmd, &sets)
	return cmd
}

func (a *app) validate(ctx context.Context, f *factory.Factory, args, sets []string) error {
	inputs, err := a.parseInputs(sets)
	if err != nil {
		return err
	}
	valid, err := f.Validate(ctx, factory.Submission{Workflows: args, Inputs: inputs, OnWarning: a.warn})
	if err != nil {
		return err
	}
	if len(valid) == 0 {
		return usagef("there is no workflow in .ralph/workflows; name the ones to check")
	}
	for _, d := range valid {
		fmt.Fprintf(a.Out, "%s: ok, %s\n", text.Line(d.Source), text.Count(len(d.Workflow.Steps), "step"))
	}
	return nil
}
