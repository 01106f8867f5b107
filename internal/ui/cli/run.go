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
		opts  driveOptions
		sets  []string
		dry   bool
		given factory.Submission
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
			inputs, err := a.parseInputs(sets)
			if err != nil {
				return err
			}
			given.Workflows, given.Inputs, given.OnWarning, given.OnNotice = args, inputs, a.warn, a.notice
			if dry {
				return a.dryRun(cmd.Context(), given)
			}
			return a.drive(cmd.Context(), opts, func(ctx context.Context, f *factory.Factory) ([]factory.Pipeline, error) {
				pipelines, err := f.Submit(ctx, given)
				if err == nil && len(pipelines) == 0 {
					fmt.Fprintf(a.Err, "No task in %s can be started: each is done or blocked, or under way.\n", text.Line(given.Tasks))
				}
				if err == nil && given.Follow && !opts.wait {
					a.notice("Pull requests are followed while run --wait or serve is up, and once at each resume.")
				}
				if err == nil && opts.wait && given.Tasks != "" && len(pipelines) > 0 { // An earlier run may have opened their pull requests.
					_, err = f.FollowPullRequests(ctx, ids(pipelines)...)
				}
				return pipelines, err
			})
		},
	}
	addSubmissionFlags(cmd, &given, &sets)
	cmd.Flags().StringVar(&given.Name, "name", "", "call the pipelines `NAME` (default the workflow's name)")
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only print the tasks, their order, the agents, the checks and the caps")
	opts.addFlags(cmd)
	return cmd
}

// addSubmissionFlags adds the flags that run and serve share.
func addSubmissionFlags(cmd *cobra.Command, given *factory.Submission, sets *[]string) {
	addSetFlag(cmd, sets)
	cmd.Flags().StringVar(&given.Tasks, "tasks", "", "start a pipeline for each open task of `SOURCE`: a file, a folder, github, github:OWNER/REPO or github:12,15")
	addLabelFlag(cmd, &given.Labels)
	addOrderFlag(cmd, &given.Order)
	cmd.Flags().StringVar(&given.Land, "land", "", "land by `MODE`, whatever the workflow says: branch, merge or pr")
	cmd.Flags().BoolVar(&given.Follow, "follow", false, "land by a pull request, and answer its checks and reviews until it is merged or closed")
}

func addSetFlag(cmd *cobra.Command, sets *[]string) {
	cmd.Flags().StringArrayVar(sets, "set", nil, "give an input its value, as `NAME=VALUE`; may be repeated")
}

func (a *app) parseInputs(sets []string) (map[string]string, error) {
	inputs := map[string]string{}
	for _, set := range sets {
		name, value, ok := strings.Cut(set, "=")
		if !ok || name == "" {
			return nil, usagef("--set %q must be NAME=VALUE", set)
		}
		if _, twice := inputs[name]; twice {
			a.warn("--set gives " + name + " more than once; the last value counts")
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
Finished steps do not run again. The steps run in this command's environment.
It also catches up with the pull requests that are followed.`,
		ValidArgsFunction: a.completePipelines(-1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.drive(cmd.Context(), opts, func(ctx context.Context, f *factory.Factory) ([]factory.Pipeline, error) {
				return a.resume(ctx, f, args, opts.wait)
			})
		},
	}
	opts.addFlags(cmd)
	return cmd
}

// resume returns the pipelines that decide the exit status: pipelines now driven
// here, and named pipelines that have already ended.
func (a *app) resume(ctx context.Context, f *factory.Factory, names []string, wait bool) ([]factory.Pipeline, error) {
	resumed, err := f.Resume(ctx, names...)
	if err == nil && wait {
		var followed []factory.Pipeline
		followed, err = f.FollowPullRequests(ctx, names...)
		resumed.Driven = append(resumed.Driven, without(followed, resumed.Driven)...)
	}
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
