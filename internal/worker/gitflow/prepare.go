package gitflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// The agents' CLIs look for these files in and above the folder that they work in. A worktree lies
// elsewhere than the project, so it gets those that are not committed.
var (
	// personalSettings are never committed.
	personalSettings = []string{".claude/settings.local.json", "CLAUDE.local.md", "AGENTS.override.md", ".gemini/.env"}
	// sharedSettings are committed only if a step changes them.
	sharedSettings = []string{
		"CLAUDE.md", "AGENTS.md", "GEMINI.md", ".mcp.json", "opencode.json", "opencode.jsonc", ".codex/config.toml", ".gemini/settings.json",
		".claude/settings.json", ".claude/CLAUDE.md", ".claude/rules", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills",
	}
)

// prepare readies the worktree that a shell is in, once: it checks out the submodules,
// brings the agents' settings, and runs copy and setup.
func prepare(ctx context.Context, sh *launch.Shell, tree *workspace.Tree) *escalation.Failure {
	if sh.Job.Place == nil || tree.Setup.Done() {
		return nil
	}
	if failure := checkOutSubmodules(ctx, sh, tree); failure != nil {
		return failure
	}
	place := sh.Job.Place
	settings, err := tree.Repo().Untracked(ctx, slices.Concat(personalSettings, sharedSettings))
	if err != nil {
		return sh.Fail(ctx, err)
	}
	if len(settings)+len(place.Copy)+len(place.Setup) > 0 {
		var failure *escalation.Failure
		err := tree.Setup.Run(ctx, func() (copied []string) {
			copied, failure = furnish(ctx, sh, tree, settings)
			return copied
		})
		if failure != nil || err != nil {
			return cmp.Or(failure, sh.Fail(ctx, err))
		}
	}
	return sh.Fail(ctx, tree.Setup.MarkDone())
}

// furnish returns the paths that it has copied in, and that are never to be committed.
func furnish(ctx context.Context, sh *launch.Shell, tree *workspace.Tree, settings []string) (copied []string, _ *escalation.Failure) {
	copied, err := tree.Setup.Copy(sh.Project, sh.Job.Place.Copy)
	for _, path := range settings {
		err = cmp.Or(err, tree.Setup.Bring(tree.Repo().Root, path))
		if slices.Contains(personalSettings, path) {
			copied = append(copied, path)
		}
	}
	if err != nil {
		return copied, sh.FailAs(escalation.Error, fmt.Errorf("copy: %w", err))
	}
	return copied, runSetup(ctx, sh.ForWorkflow(), tree)
}

// runSetup gives confined commands a private repository, since installers expect to write to git's configuration.
func runSetup(ctx context.Context, sh *launch.Shell, tree *workspace.Tree) *escalation.Failure {
	setup := sh.Job.Place.Setup
	if !sh.Guarded() || len(setup) == 0 {
		return sh.Pass(ctx, "setup", setup)
	}
	failure := inPrivate(ctx, sh, tree, func() *escalation.Failure { return sh.Pass(ctx, "setup", setup) })
	return cmp.Or(failure, sh.Fail(ctx, tree.AgentGit.Retire(ctx)))
}

// checkOutSubmodules leaves them to a setup that deals with them itself, and is not confined. One that cannot be had may not be needed, so it fails no step.
func checkOutSubmodules(ctx context.Context, sh *launch.Shell, tree *workspace.Tree) *escalation.Failure {
	place := sh.Job.Place
	setup := strings.Join(place.Setup, "\n")
	if strings.Contains(setup, workflows.ProjectVariable("installCommand")) {
		setup += sh.Job.Project["installCommand"]
	}
	if place.Settings.NoSubmodules || strings.Contains(setup, "git submodule") && !sh.Guarded() {
		return nil
	}
	err := tree.Submodules.CheckOut(ctx)
	if ctx.Err() != nil {
		return sh.Fail(ctx, ctx.Err())
	}
	if err != nil {
		sh.Warn("a submodule could not be checked out, and is empty: " + text.Head(text.Line(err.Error()), launch.MaxQuote))
	}
	return nil
}
