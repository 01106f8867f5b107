package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func newValidate(a *app) *cobra.Command {
	var sets []string
	cmd := &cobra.Command{
		Use:   "validate [WORKFLOW...]",
		Short: "Check workflows and the configuration without running anything",
		Long: `Check the named workflows, or all in .ralph/workflows, and the configuration.
Every problem is printed as file:line:column: message. Inputs need not be given.`,
		RunE: func(_ *cobra.Command, args []string) error { return a.validate(args, sets) },
	}
	addSetFlag(cmd, &sets)
	return cmd
}

func (a *app) validate(args, sets []string) error {
	inputs, err := parseInputs(sets)
	if err != nil {
		return err
	}
	root, err := project.Find(a.dir)
	if err != nil {
		return usageError{err}
	}
	files, missing := root.Workflows(a.dir, args)
	if len(args) == 0 {
		files = root.NamedWorkflows()
	}
	loaded, err := workflows.Load(files, workflows.Options{
		ConfigFile: root.ConfigFile(), Inputs: inputs, AllowMissingInputs: true, AllowExtraInputs: missing != nil,
	})
	if err := errors.Join(missing, err); err != nil {
		fmt.Fprintln(a.Err, text.Printable(err.Error()))
		return exitStatus(exitUsage)
	}
	if len(files) == 0 {
		return usagef("there is no workflow in .ralph/workflows; name the ones to check")
	}
	for i, w := range loaded {
		fmt.Fprintf(a.Out, "%s: ok, %s\n", text.Line(root.Relative(files[i])), text.Count(len(w.Steps), "step"))
	}
	return nil
}
