package gitflow

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

var webAddress = regexp.MustCompile(`https?://[^\s"]+`)

// pullRequest pushes the branch and opens a pull request for it, unless an earlier job has.
func pullRequest(ctx context.Context, w *Workspace) (url string, failure *escalation.Failure) {
	if failure := push(ctx, w); failure != nil {
		return "", failure
	}
	url, begun := w.Notes.PullRequest()
	if url == "" && (begun || w.Job.ID.Number != w.Job.First) {
		listed, failure := w.Shell.Tool(ctx, "gh pr list", "gh", "pr", "list", "--head", w.Job.Place.Branch, "--state", "all", "--json", "url")
		switch {
		case failure == nil:
			url = webAddress.FindString(listed)
		case ctx.Err() != nil:
			return "", failure
		} // After any other failure it is left to gh to refuse a second pull request.
	}
	if url == "" {
		if err := w.Notes.SetPullRequest(""); err != nil {
			return "", w.Shell.FailAs(escalation.Error, err)
		}
		url, failure = openPullRequest(ctx, w)
		if failure != nil {
			return "", failure
		}
	}
	return url, w.Shell.FailAs(escalation.Error, w.Notes.SetPullRequest(url))
}

// push sends the branch to its target's remote, once land_check has passed on it.
func push(ctx context.Context, w *Workspace) *escalation.Failure {
	place := w.Job.Place
	if failure := w.locked(ctx, w.Tree, func() *escalation.Failure { return landCheck(ctx, w.Shell, w.Tree, place.LandCheck) }); failure != nil {
		return failure
	}
	remote, err := w.Tree.Repo().Git().Lookup(ctx, "config", "--get", "branch."+place.Target+".remote")
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	options, err := w.Tree.Repo().Committer().Options(ctx)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	ref := "refs/heads/" + place.Branch
	_, failure := w.Shell.Tool(ctx, "git push", "git", append(options, "push", "--quiet", "--", cmp.Or(remote, "origin"), ref+":"+ref)...)
	return failure
}

func openPullRequest(ctx context.Context, w *Workspace) (string, *escalation.Failure) {
	place := w.Job.Place
	title := fmt.Sprintf("%s (%s)", w.Job.Workflow, w.Job.ID.Pipeline)
	if task := w.Job.Task; task != nil {
		title = task.ID + ": " + task.Title
	}
	commits, err := w.Tree.Git().Output(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--format=- %s", place.Base+"..HEAD")
	if err != nil {
		return "", w.Shell.Fail(ctx, err)
	}
	body := fmt.Sprintf("Made by the RALPH Factory pipeline %s.\n\n%s", w.Job.ID.Pipeline, text.Head(commits, maxBody))
	printed, failure := w.Shell.Tool(ctx, "gh pr create", "gh", "pr", "create", "--head", place.Branch, "--base", place.Target, "--title", text.Line(title), "--body", body)
	if failure != nil {
		if _, existing, found := strings.Cut(failure.Error, "already exists"); found && webAddress.MatchString(existing) {
			return webAddress.FindString(existing), nil
		}
		return "", failure
	}
	if url := webAddress.FindString(printed); url != "" {
		return url, nil
	}
	return "", w.Shell.FailAs(escalation.Error, fmt.Errorf("gh pr create printed no address: %s", printed))
}
