package operator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Revision is a request for changes to an ended pipeline's work. Its fields are those of the Go API's Revision.
type Revision struct {
	Pipeline, Note, From string
}

// Start reopens the pipeline, and returns its id.
func (r Revision) Start(ctx context.Context, s *site.Site, owner Owner) (id string, _ error) {
	if strings.TrimSpace(r.Note) == "" {
		return "", protocol.Invalidf("say what is to change: add --note TEXT")
	}
	if err := checkNote(r.Note); err != nil {
		return "", err
	}
	release, err := hold(ctx, s)
	if err != nil {
		return "", err
	}
	defer release()
	named, err := prepare(ctx, s, []string{r.Pipeline})
	if err != nil {
		return "", err
	}
	p := named[0]
	if err := r.check(ctx, s, p); err != nil {
		return "", err
	}
	request := &protocol.Revise{Pipeline: p.ID, Note: secret.New(s.Env, p.Workflow.Secrets).String(r.Note), From: r.From, Token: rand.Text()}
	request.Worker, err = owner()
	if err != nil {
		return "", err
	}
	return p.ID, s.Client.Ask(ctx, protocol.Request{By: Name(), Revise: request}, nil)
}

// check refuses an unknown step and a branch that is in use. It makes again the branch of merged work, which the user may have deleted.
func (r Revision) check(ctx context.Context, s *site.Site, p *fold.Pipeline) error {
	if r.From != "" {
		if _, err := replica.FindStep(p, r.From); err != nil {
			return err
		}
	}
	if _, here := s.Transport.Checkout(p); p.Git == nil || p.Outcome == "" || !here {
		return nil
	}
	repo, err := s.Transport.Repo(ctx, p)
	if errors.Is(err, workspace.ErrNoRepository) && p.Home != "" { // Its branch is only in the cluster.
		return nil
	} else if err != nil {
		return err
	}
	if err := checkNotCheckedOut(ctx, repo, p); err != nil || p.Landed != beads.Merged {
		return err
	}
	if has, err := repo.Has(ctx, "refs/heads/"+p.Branch()); err != nil || has {
		return err
	}
	return repo.Receive(ctx, p.Branch(), p.Commit)
}

// Interruption stops a running attempt. Its fields are those of the Go API's Interruption.
type Interruption struct {
	Pipeline, Step, Note string
}

// Interrupt returns the pipeline's id and the steps that it has stopped, once their processes are gone.
func (i Interruption) Interrupt(ctx context.Context, s *site.Site) (id string, steps []string, _ error) {
	if err := cmp.Or(checkNote(i.Note), s.MayChange()); err != nil {
		return "", nil, err
	}
	p, err := s.Client.Pipeline(ctx, i.Pipeline)
	if err == nil && i.Step != "" {
		_, err = replica.FindStep(p, i.Step)
	}
	if err != nil {
		return "", nil, err
	}
	note := secret.New(s.Env, p.Workflow.Secrets).String(strings.TrimSpace(i.Note))
	var stopped []protocol.JobID
	request := &protocol.Interrupt{Pipeline: p.ID, Step: i.Step, Note: note, Token: rand.Text()}
	if err := s.Client.Ask(ctx, protocol.Request{By: Name(), Interrupt: request}, &stopped); err != nil {
		return "", nil, err
	}
	for _, job := range stopped {
		steps = append(steps, job.Step)
	}
	return p.ID, steps, awaitJobs(ctx, s, stopped)
}

func awaitJobs(ctx context.Context, s *site.Site, stopped []protocol.JobID) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, errors.New("the interruption is saved, but the command that drives the pipeline has not ended the attempt; is it stopped?"))
	defer cancel()
	for {
		running, err := site.Read(ctx, s.Client, func(v site.View) (bool, error) {
			return slices.ContainsFunc(stopped, func(job protocol.JobID) bool {
				b := v.Pipeline(job.Pipeline).Bead(job.Step)
				return b != nil && b.Active != nil && b.Active.Number == job.Number
			}), nil
		})
		if err != nil || !running {
			return err
		}
		if err := site.Pause(ctx); err != nil {
			return err
		}
	}
}
