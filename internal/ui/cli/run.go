package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

func newRun(a *app) *cobra.Command {
	var (
		opts         driveOptions
		sets         []string
		tasks, order string
	)
	cmd := &cobra.Command{
		Use:   "run WORKFLOW...",
		Short: "Start a pipeline for each workflow, and follow them",
		Long: `Start a pipeline for each workflow, and follow them until they end or nothing can
move without an answer. A WORKFLOW is a file, a folder of them, or the name of
one in .ralph/workflows or built in: build, plan, task, loop, product.`,
		Example: "  factory run examples/quickstart\n  factory run feature --set goal='Add a --json flag' --detach --wait",
		Args:    takes(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			inputs, err := parseInputs(sets)
			if err != nil {
				return err
			}
			return a.drive(cmd.Context(), opts, func(ctx context.Context, f *factory.Factory) ([]factory.Pipeline, error) {
				pipelines, err := f.Submit(ctx, factory.Submission{Workflows: args, Inputs: inputs, Tasks: tasks, Order: order, OnWarning: a.warn, OnNotice: a.notice})
				if err == nil && len(pipelines) == 0 {
					fmt.Fprintf(a.Err, "No task in %s can be started: each is done or blocked, or under way.\n", text.Line(tasks))
				}
				return pipelines, err
			})
		},
	}
	addSetFlag(cmd, &sets)
	cmd.Flags().StringVar(&tasks, "tasks", "", "start a pipeline for each open task of `SOURCE`, a file or a folder")
	addOrderFlag(cmd, &order)
	opts.addFlags(cmd)
	return cmd
}

func addSetFlag(cmd *cobra.Command, sets *[]string) {
	cmd.Flags().StringArrayVar(sets, "set", nil, "give an input its value, as `NAME=VALUE`; may be repeated")
}

func parseInputs(sets []string) (map[string]string, error) {
	inputs := map[string]string{}
	for _, set := range sets {
		name, value, ok := strings.Cut(set, "=")
		if !ok || name == "" {
			return nil, usagef("--set %q must be NAME=VALUE", set)
		}
		inputs[name] = value
	}
	return inputs, nil
}

func newResume(a *app) *cobra.Command {
	var opts driveOptions
	cmd := &cobra.Command{
		Use:   "resume [PIPELINE...]",
		Short: "Carry on what was interrupted, answered or paused by hand",
		Long: `Carry on the named pipelines, or every unfinished one that no other command drives.
Finished steps do not run again. The steps run in this command's environment.`,
		ValidArgsFunction: a.completePipelines(-1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.drive(cmd.Context(), opts, func(ctx context.Context, f *factory.Factory) ([]factory.Pipeline, error) {
				return a.resume(ctx, f, args)
			})
		},
	}
	opts.addFlags(cmd)
	return cmd
}

// resume returns the pipelines that decide the exit status: pipelines now driven
// here, and named pipelines that have already ended.
func (a *app) resume(ctx context.Context, f *factory.Factory, names []string) ([]factory.Pipeline, error) {
	resumed, err := f.Resume(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, p := range resumed.Elsewhere {
		fmt.Fprintf(a.Err, "%s goes on in the command that drives it.\n", action.Title(p))
	}
	if len(names) == 0 {
		if len(resumed.Driven)+len(resumed.Elsewhere) == 0 {
			fmt.Fprintln(a.Err, "Nothing to resume.")
		}
		return resumed.Driven, nil
	}
	named, err := f.Pipelines(ctx, names...)
	return without(named, resumed.Elsewhere), err
}

func label(p factory.Pipeline) string { return text.Line(p.Name + " " + p.Task) }

func without(all, some []factory.Pipeline) []factory.Pipeline {
	drop := map[string]bool{}
	for _, p := range some {
		drop[p.ID] = true
	}
	var rest []factory.Pipeline
	for _, p := range all {
		if !drop[p.ID] {
			rest = append(rest, p)
		}
	}
	return rest
}
