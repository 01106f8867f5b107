package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// showTopics are the first arguments of show, each with the arguments that follow it.
var showTopics = []string{"system-prompt", "boot-prompt", "methodology", "roles", "rules", "task ID", "workflow NAME", "prompt PIPELINE STEP"}

func newShow(a *app) *cobra.Command {
	var (
		opts     factory.ShowOptions
		subjects []string
	)
	for _, form := range showTopics {
		subjects = append(subjects, strings.Fields(form)[0])
	}
	cmd := &cobra.Command{
		Use:   "show " + strings.Join(showTopics, " | "),
		Short: "Show what agents are told",
		Long: `Show what agents are told.

  system-prompt         the standing layers: System, Methodology, Roles, Project, Rules
  boot-prompt           the template of the Task layer
  methodology, roles, rules   one layer
  task ID               the Task layer of one task
  workflow NAME         a workflow's file
  prompt PIPELINE STEP  the whole prompt of a step's last attempt, or else of its next`,
		Example:   "  factory show system-prompt --agent reviewer --phase review\n  factory show task T-005\n  factory show prompt build develop",
		ValidArgs: subjects,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return takes(1, 1)(cmd, args)
			}
			i := slices.Index(subjects, args[0])
			if i < 0 {
				return fmt.Errorf("there is no %q to show%s", args[0], text.Choices(args[0], subjects))
			}
			n := len(strings.Fields(showTopics[i]))
			return takes(n, n)(&cobra.Command{Use: "show " + showTopics[i]}, args)
		},
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			shown, err := a.show(ctx, f, args, opts)
			switch {
			case err != nil:
				return err
			case shown == "":
				fmt.Fprintln(a.Err, "There is nothing in it.")
				return nil
			case isTerminal(a.Out):
				shown = text.Printable(shown)
			}
			fmt.Fprintln(a.Out, strings.TrimSuffix(shown, "\n"))
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.BuiltInOnly, "built-in-only", false, "leave out the project's own configuration, prompts and workflows")
	flags.StringVar(&opts.Agent, "agent", "", "add the rules of the agent `NAME`")
	flags.StringVar(&opts.Workflow, "workflow", "", "add the rules of the workflow `NAME`")
	flags.StringVar(&opts.Phase, "phase", "", "show only the roles that take part in `PHASE`")
	flags.StringVar(&opts.Tasks, "tasks", "", "look for the task in `SOURCE` (default docs/tasks, prd.json and the like)")
	return cmd
}

func (a *app) show(ctx context.Context, f *factory.Factory, args []string, opts factory.ShowOptions) (string, error) {
	subject := factory.Subject(args[0])
	switch subject {
	case factory.ShowTask:
		opts.Task = args[1]
	case factory.ShowWorkflow:
		opts.Workflow = args[1]
	case "prompt":
		if opts != (factory.ShowOptions{}) {
			return "", usagef("show prompt takes none of these flags: a step's prompt is shown as it is")
		}
		whole, given, err := f.Prompt(ctx, args[1], args[2])
		if err == nil && !given {
			fmt.Fprintln(a.Err, "No attempt's prompt is stored; this is a preview.")
		}
		return whole, err
	}
	return f.Show(ctx, subject, opts)
}
