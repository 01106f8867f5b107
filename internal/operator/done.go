package operator

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// checkDone checks the evidence of a step that the operator says is done. It changes p, which is a copy.
func checkDone(ctx context.Context, s *site.Site, p *fold.Pipeline, answer protocol.Answer) (protocol.Verdict, error) {
	if err := dryRun(ctx, s.Client, answer); err != nil {
		return protocol.Verdict{}, err
	}
	ask := p.Ask(answer.Ask)
	if answer.Reload != nil {
		p.Definition = *answer.Reload
		for _, step := range p.Workflow.Steps {
			if step.ID == ask.Step {
				p.Bead(step.ID).Step = &step
			}
		}
	}
	if err := s.Runner.EndOrphans(map[string][]int{p.ID: p.Orphans}); err != nil {
		return protocol.Verdict{}, err
	}
	verdict, err := check(ctx, s, p, jobs.New(p, p.Bead(ask.Step)))
	if err == nil && verdict.Problem != "" {
		return protocol.Verdict{}, fmt.Errorf("the step %s is not done, so the Ask %s stays open: %s", ask.Step, ask.ID, verdict.Problem)
	}
	return verdict, err
}

// check has the job's evidence checked by the worker that drives p, or here if there is none.
func check(ctx context.Context, s *site.Site, p *fold.Pipeline, job *protocol.Job) (protocol.Verdict, error) {
	b := p.Bead(job.ID.Step)
	for s.Workers.Checker(p, b) != "" {
		verdict, err := askWorker(ctx, s, p, job)
		if verdict != nil {
			return *verdict, nil
		}
		// The worker has left, or is between connections.
		if err == nil {
			err = site.Pause(ctx)
		}
		if err == nil {
			p, err = s.Client.Pipeline(ctx, p.ID)
		}
		if err != nil {
			return protocol.Verdict{}, err
		}
	}
	return s.Runner.Check(ctx, job), nil
}

// askWorker returns no verdict and no error if the worker that drives p is not there to give one.
func askWorker(ctx context.Context, s *site.Site, p *fold.Pipeline, job *protocol.Job) (verdict *protocol.Verdict, err error) {
	err = s.Client.Link.Do(ctx, func(call context.Context, conn *nats.Conn) error {
		call, cancel := context.WithCancel(call)
		defer cancel()
		go func() { // A worker that dies sends no verdict.
			for site.Pause(call) == nil {
				if s.Workers.Gone(call, p) {
					cancel()
				}
			}
		}()
		err := protocol.Call(call, conn, s.Client.Subjects.Checks(p.Driver), job, &verdict)
		if errors.Is(err, nats.ErrNoResponders) || s.Workers.Gone(ctx, p) {
			return nil
		}
		return err
	})
	return verdict, err
}
