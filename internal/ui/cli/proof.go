package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func newProof(a *app) *cobra.Command {
	var (
		branch proof.Branch
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "proof PIPELINE | --base REV",
		Short: "Show whether a change's passing checks can be trusted",
		Long: `Show what was tried on a pipeline's checks, and what was found.

With --base, judge the current branch instead, in any repository: its files,
against the commit at which it left REV. That runs the checks a few times in a
scratch copy, and exits 1 if there are findings.`,
		Example:           "  factory proof task\n  factory proof --base origin/main --check 'npm test'",
		Args:              takes(0, 1),
		ValidArgsFunction: a.completePipelines(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case (len(args) == 1) == (branch.Base != ""):
				return usagef("name a pipeline, or give --base REV")
			case branch.Base != "":
				return a.judgeBranch(cmd.Context(), branch, asJSON)
			case len(branch.Checks)+len(branch.Setup) > 0:
				return usagef("--check and --setup go with --base")
			default:
				return a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
					return a.showProof(ctx, f, args[0], asJSON)
				})(cmd, args)
			}
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&branch.Base, "base", "", "judge the current branch against `REV`")
	flags.StringArrayVar(&branch.Checks, "check", nil, "run `COMMAND` in place of the project's checks; may be repeated")
	flags.StringArrayVar(&branch.Setup, "setup", nil, "run `COMMAND` once in the scratch copy, before the checks; may be repeated")
	flags.BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

func (a *app) showProof(ctx context.Context, f *factory.Factory, name string, asJSON bool) error {
	pipelines, err := f.Pipelines(ctx, name)
	if err != nil {
		return err
	}
	switch p := pipelines[0]; {
	case asJSON:
		return jsonview.Proof(a.Out, p.Proof)
	case p.Proof == nil:
		fmt.Fprintf(a.Out, "%s has no proof. One is made when an agent step with verify passes in a worktree.\n", action.Title(p))
	default:
		fmt.Fprintf(a.Out, "%s is %s", action.Title(p), wording.Whole(*p.Proof))
	}
	return nil
}

func (a *app) judgeBranch(ctx context.Context, branch proof.Branch, asJSON bool) error {
	root, err := project.Find(a.dir)
	if err != nil {
		return protocol.Invalid(err)
	}
	config, err := workflows.LoadConfig(root.ConfigFile())
	if err != nil {
		return protocol.Invalid(err)
	}
	if len(branch.Checks) == 0 {
		facts := config.Project
		if facts == nil {
			facts, _ = loader.Loader{Project: root, Env: os.Environ(), Agents: loader.Agents{Project: root, Getenv: os.Getenv}}.Detect(root)
		}
		branch.Checks = []string{facts["testCommand"], facts["qualityCheck"]}
	}
	branch.Checks = slices.DeleteFunc(branch.Checks, func(check string) bool { return check == "" })
	if len(branch.Checks) == 0 {
		a.warn("no check is known, so the change is only read; give --check COMMAND")
	}
	branch.Dir, branch.Env, branch.Globs = string(root), os.Environ(), config.Checks
	branch.Mask = secret.New(branch.Env, config.Secrets).String
	if isTerminal(a.Err) {
		branch.Progress = func(what string) { fmt.Fprintln(a.Err, "trying", what) }
	}
	p, err := branch.Judge(ctx)
	switch {
	case errors.Is(err, proof.ErrNoBase):
		return protocol.Invalid(err)
	case err != nil:
		return err
	case asJSON:
		err = jsonview.Proof(a.Out, &p)
	default:
		fmt.Fprint(a.Out, wording.Whole(p))
	}
	if err == nil && p.Verdict == beads.Doubted {
		return exitStatus(exitFailed)
	}
	return err
}
