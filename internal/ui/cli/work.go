package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// second returns an optional second argument.
func second(args []string) string { return strings.Join(args[1:], "") }

func newDiff(a *app) *cobra.Command {
	var opts factory.DiffOptions
	cmd := &cobra.Command{
		Use:               "diff PIPELINE [STEP]",
		Short:             "Show what a pipeline has changed, committed or not",
		Long:              "Show what a pipeline has changed, committed or not. With a STEP that works in a\nworktree of its own, show that worktree's changes.",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			opts.Step = second(args)
			diff, err := f.Diff(ctx, args[0], opts)
			if isTerminal(a.Out) { // Elsewhere it stays a patch that can be applied.
				diff = text.Printable(diff)
			}
			fmt.Fprint(a.Out, diff)
			return err
		}),
	}
	cmd.Flags().BoolVar(&opts.Stat, "stat", false, "show a line for each file in place of the patch")
	cmd.Flags().BoolVar(&opts.Own, "own", false, "show only what it has committed itself, without its dependencies' work")
	return cmd
}

func newShell(a *app) *cobra.Command {
	var onlyPath bool
	cmd := &cobra.Command{
		Use:               "shell PIPELINE [STEP]",
		Short:             "Open a shell in a pipeline's workspace",
		Long:              "Open $SHELL in a pipeline's workspace, or in the worktree that has a STEP's work.",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completePipelines(1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			dir, err := f.Workspace(ctx, args[0], second(args))
			switch {
			case err != nil:
				return err
			case onlyPath:
				fmt.Fprintln(a.Out, dir)
				return nil
			default:
				return a.shell(ctx, dir)
			}
		}),
	}
	cmd.Flags().BoolVar(&onlyPath, "path", false, "only print the folder")
	return cmd
}

func (a *app) shell(ctx context.Context, dir string) error {
	// Ctrl-C is the shell's own from here on.
	shell := exec.CommandContext(context.WithoutCancel(ctx), cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = dir, a.In, a.Out, a.Err
	shell.Env = slices.DeleteFunc(shell.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(git.Locators, name)
	})
	if isTerminal(a.In) {
		fmt.Fprintf(a.Err, "In %s; exit to come back.\n", text.Printable(dir))
	}
	err := shell.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitStatus(max(exit.ExitCode(), exitFailed))
	}
	return err
}

func newGC(a *app) *cobra.Command {
	var (
		opts factory.GCOptions
		age  string
	)
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove the logs and worktrees of finished pipelines",
		Long: `Remove the logs and worktrees of pipelines that ended some time ago. A worktree
with uncommitted or unfinished work is kept, and so are all branches, the reviewers'
reports and the journal.`,
		Args: takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) (err error) {
			opts.EndedBefore, err = parseMoment("--older-than", age, a.now())
			if err != nil {
				return err
			}
			found, err := f.GC(ctx, opts)
			for _, g := range found {
				switch path := text.Printable(g.Path); {
				case g.Kept != "":
					fmt.Fprintf(a.Out, "kept %s: %s\n", path, g.Kept)
				case opts.DryRun:
					fmt.Fprintln(a.Out, "would remove", path)
				default:
					fmt.Fprintln(a.Out, "removed", path)
				}
			}
			if len(found) == 0 && err == nil {
				fmt.Fprintln(a.Out, "Nothing to remove.")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&age, "older-than", "7d", "only pipelines that ended before `WHEN`: 0s, 12h, 2d or a date")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "only say what would be removed")
	return cmd
}
