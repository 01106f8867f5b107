package github

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

type pull struct {
	ID, URL, State, Mergeable           string
	IsDraft                             bool
	HeadRefOid, BaseRefName, BaseRefOid string
	BaseRef                             struct{ Target commit }
	MergeCommit                         commit
	ClosedAt                            time.Time
	Repository                          struct{ URL string }
	Reviews                             page[review]
}

type commit struct{ Oid string }

var pullFields = "id url state mergeable isDraft headRefOid baseRefName baseRefOid baseRef {target {oid}} mergeCommit {oid} closedAt repository {url} " + pullReviews.first()

func (p pull) plain() forge.Pull {
	state := forge.Open
	switch p.State {
	case "MERGED":
		state = forge.Merged
	case "CLOSED":
		state = forge.Closed
	}
	return forge.Pull{
		ID: p.ID, URL: p.URL, Repository: p.Repository.URL, State: state, Draft: p.IsDraft, Conflicts: p.Mergeable == "CONFLICTING", Head: p.HeadRefOid,
		Base: p.BaseRefName, BaseTip: p.BaseRef.Target.Oid, BaseCommit: p.BaseRefOid, Ended: p.ClosedAt, MergeCommit: p.MergeCommit.Oid,
	}
}

// Pull implements [forge.Forge].
func (c *client) Pull(ctx context.Context, address string) (forge.Pull, error) {
	at, err := parse(address)
	if err != nil {
		return forge.Pull{}, err
	}
	var found struct{ PullRequest pull }
	if err := c.inRepository(ctx, at, "$number: Int!", "pullRequest(number: $number) {"+pullFields+"}", variables{"number": at.number}, &found); err != nil {
		return forge.Pull{}, err
	}
	p := found.PullRequest.plain()
	if p.State == forge.Open {
		p.Reviews, err = c.requests(ctx, at, found.PullRequest)
	}
	return p, err
}

// Find implements [forge.Forge].
func (c *client) Find(ctx context.Context, branch string) (all []forge.Pull, _ error) {
	printed, err := c.run(ctx, "", "", "pr", "list", "--head", branch, "--state", "all", "--json", "id,url,state,baseRefName")
	if err != nil {
		return nil, err
	}
	var listed []pull
	if err := json.Unmarshal([]byte(printed), &listed); err != nil {
		return nil, fmt.Errorf("gh pr list: its answer cannot be read: %w", err)
	}
	for _, p := range listed {
		all = append(all, p.plain())
	}
	return all, nil
}

var webAddress = regexp.MustCompile(`https?://[^\s"]+`)

// Open implements [forge.Forge]. With --head, gh pushes nothing itself.
func (c *client) Open(ctx context.Context, p forge.Proposal) (string, error) {
	args := []string{"pr", "create", "--head", strings.TrimPrefix(p.Owner+":"+p.Branch, ":"), "--base", p.Base, "--title", p.Title, "--body-file", "-"}
	if p.Draft {
		args = append(args, "--draft")
	}
	printed, err := c.run(ctx, "", p.Body, args...)
	if err != nil {
		if _, existing, found := strings.Cut(err.Error(), "already exists"); found && webAddress.MatchString(existing) {
			return webAddress.FindString(existing), nil
		}
		if p.Draft && noDrafts(err) {
			p.Draft, p.Title = false, "Draft: "+p.Title
			return c.Open(ctx, p)
		}
		return "", err
	}
	if address := webAddress.FindString(printed); address != "" {
		return address, nil
	}
	return "", fmt.Errorf("gh pr create printed no address: %s", printed)
}

// noDrafts reports the refusal of a repository whose plan has no drafts.
func noDrafts(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Draft pull requests are not supported")
}

// Retarget implements [forge.Forge].
func (c *client) Retarget(ctx context.Context, p forge.Pull, base string) error {
	return c.mutate(ctx, p.URL, "updatePullRequest", variables{"pullRequestId": p.ID, "baseRefName": base})
}

// MarkDraft implements [forge.Forge].
func (c *client) MarkDraft(ctx context.Context, p forge.Pull) error {
	if err := c.mutate(ctx, p.URL, "convertPullRequestToDraft", variables{"pullRequestId": p.ID}); !noDrafts(err) {
		return err
	}
	return nil
}

// Merge implements [forge.Forge]. A draft is made ready first, and the repository's rules hold as for anyone.
func (c *client) Merge(ctx context.Context, p forge.Pull, head string, squash bool) (string, error) {
	p, err := c.Pull(ctx, p.URL)
	if err != nil || p.State == forge.Merged {
		return p.MergeCommit, err
	}
	if p.Draft {
		if err := c.mutate(ctx, p.URL, "markPullRequestReadyForReview", variables{"pullRequestId": p.ID}); err != nil {
			return "", err
		}
	}
	method := "MERGE"
	if squash {
		method = "SQUASH"
	}
	if err := c.mutate(ctx, p.URL, "mergePullRequest", variables{"pullRequestId": p.ID, "expectedHeadOid": head, "mergeMethod": method}); err != nil {
		return "", err
	}
	p, err = c.Pull(ctx, p.URL)
	return p.MergeCommit, err
}
