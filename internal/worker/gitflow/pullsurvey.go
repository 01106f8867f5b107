package gitflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// This file has what a landing through a pull request finds out before it changes anything.

// survey finds the remotes, the pull request if there is one, and its base.
func (p *proposer) survey(ctx context.Context) (err error) {
	p.repository, err = p.forge.Repository(ctx)
	if err != nil {
		return err
	}
	g := p.w.Tree.Repo().Git()
	g.Env = p.w.Shell.Environ()
	p.remotes, err = forge.FindRemotes(ctx, g, p.repository, p.w.Job.Place.Target)
	if err != nil {
		return err
	}
	if err := p.read(ctx); err != nil {
		return err
	}
	if job := p.w.Job; p.URL == "" && (p.w.Notes.Proposing() || job.ID.Number != job.First) {
		if err := p.find(ctx); err != nil {
			return err
		}
	}
	return p.chooseBase(ctx)
}

// read gets the pull request that the journal knows of. One that was closed because a dependency's branch was deleted cannot be reopened, and is replaced.
func (p *proposer) read(ctx context.Context) error {
	if p.URL == "" {
		return nil
	}
	pull, err := p.forge.Pull(ctx, p.URL)
	switch {
	case err != nil:
	case pull.State != forge.Closed:
		p.pull = pull
	case pull.BaseTip == "" && isPipelines(pull.Base):
		p.Former, p.URL = append(slices.Clip(p.Former), p.URL), ""
	default:
		err = fmt.Errorf("%s is closed; reopen it and retry, or discard the pipeline", p.URL)
	}
	return err
}

func isPipelines(branch string) bool { return strings.HasPrefix(branch, "ralph/") }

// find looks for a pull request that an earlier job has opened, and could not tell of.
func (p *proposer) find(ctx context.Context) error {
	all, err := p.forge.Find(ctx, p.w.Job.Place.Branch)
	if i := slices.IndexFunc(all, func(pull forge.Pull) bool { return !slices.Contains(p.Former, pull.URL) }); i >= 0 {
		p.pull = all[i]
	}
	return err
}

// chooseBase keeps a base that is no pipeline's branch, since a person may have chosen it. Otherwise it takes the branch of the
// nearest dependency whose pull request is open, or else the target. A pull request cannot go to a branch in a fork.
func (p *proposer) chooseBase(ctx context.Context) (err error) {
	p.base = p.w.Job.Place.Target
	if p.URL == "" && len(p.Under) == 0 {
		return nil
	}
	candidates := []string{p.base}
	for _, under := range p.Under {
		if under.URL != "" && p.remotes.Owner == "" {
			candidates = append(candidates, under.Branch)
		}
	}
	if own := p.pull.Base; own != "" && !isPipelines(own) {
		candidates = append(candidates, own)
	}
	for _, p.base = range slices.Backward(candidates) {
		p.baseTip, err = p.remotes.FetchBase(ctx, p.base)
		if err != nil || p.baseTip != "" {
			break
		}
	}
	return err
}
