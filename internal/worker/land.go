package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// land does what the workflow says with the pipeline's branch, and ticks its task.
func (a *attempt) land(ctx context.Context, result *beads.Result) *escalation.Failure {
	if a.job.Place != nil {
		if failure := a.landBranch(ctx, result); failure != nil {
			return failure
		}
	}
	return a.tick(&result.Output)
}

func (a *attempt) landBranch(ctx context.Context, result *beads.Result) (failure *escalation.Failure) {
	place := a.job.Place
	if failure := a.commit(ctx, "What the steps left uncommitted"); failure != nil {
		return failure
	}
	result.Commit = orZero(a.tree.Head(ctx))
	a.warnIf(a.tidy(ctx), "could not remove the worktrees of cancelled steps")
	switch {
	case result.Commit == place.Base:
		result.Output = "the steps changed nothing"
	case place.Land == workflows.LandMerge:
		result.Output = fmt.Sprintf("%s is merged into %s", place.Branch, place.Target)
		failure = a.merge(ctx, a.repo.Branch(place.Target), "the branch "+place.Target, place.LandCheck, result)
	case place.Land == workflows.LandPR:
		result.URL, failure = a.pullRequest(ctx)
		result.Output = result.URL
	default:
		result.Output = fmt.Sprintf("the work is on %s; to review it: git diff %.12s...%[1]s", place.Branch, place.Base)
	}
	return failure
}

// tidy removes the worktrees that rework has left behind, and keeps their work on refs.
func (a *attempt) tidy(ctx context.Context) error {
	for _, tree := range a.repo.Trees(a.job.ID.Pipeline) {
		if tree.Name == a.tree.Name {
			continue
		}
		err := tree.Locked(ctx, func() error {
			if tree.Exists() && !strings.Contains(tree.Name, "scratch") {
				if _, err := a.setAside(ctx, tree, a.job.ID.Pipeline+"/abandoned/"+tree.Name, a.job.Place.Branch); err != nil {
					return err
				}
			}
			return tree.Remove(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// landed checks a landing that the operator has made by hand, and ticks the task.
func (a *attempt) landed(ctx context.Context) (commit string, _ *escalation.Failure) {
	if place := a.job.Place; place != nil {
		commit = orZero(a.tree.Head(ctx))
		if place.Land == workflows.LandMerge && !orZero(a.repo.Git().Contains(ctx, "refs/heads/"+place.Target, commit)) {
			return "", a.failure(escalation.Error, fmt.Errorf("%s is not merged into %s", place.Branch, place.Target))
		}
	}
	return commit, a.tick(new(string))
}

var webAddress = regexp.MustCompile(`https?://[^\s"]+`)

// pullRequest pushes the branch and opens a pull request for it, unless an earlier job has.
func (a *attempt) pullRequest(ctx context.Context) (url string, failure *escalation.Failure) {
	place := a.job.Place
	if failure := a.inPreparedTree(ctx, place.LandCheck); failure != nil {
		return "", failure
	}
	remote, _ := a.repo.Git().Output(ctx, "config", "branch."+place.Target+".remote") // Without one it is origin.
	ref := "refs/heads/" + place.Branch
	if _, failure := a.tool(ctx, "git push", "git", "push", "--quiet", "--", cmp.Or(remote, "origin"), ref+":"+ref); failure != nil {
		return "", failure
	}

	// The note is made before the request and filled after it. Empty, it leaves the matter open.
	note := a.Store.Note(a.job.ID.Pipeline, 0, "pr")
	known, err := os.ReadFile(note)
	if url = string(known); url == "" && err == nil {
		listed, failure := a.tool(ctx, "gh pr list", "gh", "pr", "list", "--head", place.Branch, "--state", "all", "--json", "url")
		if failure != nil && ctx.Err() != nil {
			return "", failure
		}
		if failure == nil {
			url = webAddress.FindString(listed)
		}
	}
	if url == "" {
		if err := store.WriteFile(note, nil); err != nil {
			return "", a.failure(escalation.Error, err)
		}
		if url, failure = a.openPullRequest(ctx); failure != nil {
			return "", failure
		}
	}
	return url, a.failure(escalation.Error, store.WriteFile(note, []byte(url)))
}

func (a *attempt) inPreparedTree(ctx context.Context, checks []string) *escalation.Failure {
	return a.withTree(ctx, a.tree, func() *escalation.Failure { return a.landCheck(ctx, a.tree, checks) })
}

func (a *attempt) landCheck(ctx context.Context, tree *workspace.Tree, checks []string) *escalation.Failure {
	if len(checks) == 0 {
		return nil
	}
	if failure := a.prepareTree(ctx, tree); failure != nil {
		return failure
	}
	return a.pass(ctx, "land_check", checks)
}

func (a *attempt) openPullRequest(ctx context.Context) (string, *escalation.Failure) {
	place := a.job.Place
	title := fmt.Sprintf("%s (%s)", a.job.Workflow, a.job.ID.Pipeline)
	if task := a.job.Task; task != nil {
		title = task.ID + ": " + task.Title
	}
	commits, _ := a.tree.Git().Output(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--format=- %s", place.Base+"..HEAD")
	body := fmt.Sprintf("Made by the RALPH Factory pipeline %s.\n\n%s", a.job.ID.Pipeline, text.Head(commits, maxBody))
	printed, failure := a.tool(ctx, "gh pr create", "gh", "pr", "create", "--head", place.Branch, "--base", place.Target, "--title", text.Line(title), "--body", body)
	if failure != nil {
		if _, existing, found := strings.Cut(failure.Error, "already exists"); found && webAddress.MatchString(existing) {
			return webAddress.FindString(existing), nil
		}
		return "", failure
	}
	if url := webAddress.FindString(printed); url != "" {
		return url, nil
	}
	return "", a.failure(escalation.Error, fmt.Errorf("gh pr create printed no address: %s", printed))
}
