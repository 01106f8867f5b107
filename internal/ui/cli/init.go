package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

func newInit(a *app) *cobra.Command {
	var opts factory.InitOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a configuration that fits this project",
		Long: `Detect the project's language and commands and the agents that are installed, and
write .ralph/config.yaml and docs/prompts/rules.md. Nothing is overwritten.`,
		Example: "  factory init\n  factory init --copy build",
		Args:    takes(0, 0),
		RunE: a.withFactory(func(_ context.Context, f *factory.Factory, _ []string) error {
			done, err := f.Init(opts)
			for _, path := range done.Written {
				fmt.Fprintln(a.Out, "wrote", path)
			}
			for _, path := range done.Kept {
				fmt.Fprintf(a.Out, "kept %s, which exists\n", path)
			}
			if err == nil {
				a.welcome(done)
			}
			return err
		}),
	}
	cmd.Flags().StringSliceVar(&opts.Copy, "copy", nil, "also copy the built-in workflow `NAME` to .ralph/workflows: build, plan, task, loop or product")
	return cmd
}

func (a *app) welcome(found factory.Initialized) {
	fmt.Fprintln(a.Out, "\nFound:")
	for _, row := range [][2]string{
		{"language", found.Project["language"]},
		{"package manager", found.Project["packageManager"]},
		{"install command", found.Project["installCommand"]},
		{"test command", found.Project["testCommand"]},
		{"quality check", found.Project["qualityCheck"]},
		{"agents", text.List(found.CLIs)},
	} {
		fmt.Fprintf(a.Out, "  %-16s %s\n", row[0], text.Line(cmp.Or(row[1], "none")))
	}
	if len(found.Notes) > 0 {
		fmt.Fprintln(a.Out, "\nNotes:")
	}
	for _, note := range found.Notes {
		fmt.Fprintf(a.Out, "  %s\n", text.Line(note))
	}
	fmt.Fprintln(a.Out, "\nNext:")
	if len(found.CLIs) == 0 {
		fmt.Fprintf(a.Out, "  Install an agent; %s doctor says how.\n", a.command())
	}
	if found.Project["testCommand"] == "" {
		fmt.Fprintln(a.Out, "  Set project.testCommand in the configuration, or nothing tests the agents' work.")
	}
	fmt.Fprintf(a.Out, `  Check the commands and the spending caps in the configuration, and then:
  %[1]s run build --set goal='what should be true afterwards'
  %[1]s run task --tasks prd.json
`, a.command())
}
