package factory

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// checkDone checks the evidence of a step that the operator says is done.
func (f *Factory) checkDone(ctx context.Context, p *fold.Pipeline, ask *fold.Ask, answer *protocol.Answer) error {
	trial := *answer
	trial.DryRun = true
	if err := f.ask(ctx, protocol.Request{Answer: &trial}, nil); err != nil {
		return err
	}
	if answer.Reload != nil { // The snapshot is ours to change.
		p.Definition = *answer.Reload
		for _, step := range p.Workflow.Steps {
			if step.ID == ask.Step {
				p.Bead(step.ID).Step = &step
			}
		}
	}
	if err := f.runner.EndOrphans(map[string][]int{p.ID: p.Orphans}); err != nil {
		return err
	}

	if f.OnCluster() && p.Bead(ask.Step).Lands() {
		p.Driver = "" // It is this checkout that the operator has merged in.
	}
	verdict, err := f.check(ctx, p, jobs.New(p, p.Bead(ask.Step)))
	if err == nil && verdict.Problem != "" {
		return fmt.Errorf("the step %s is not done, so the Ask %s stays open: %s", ask.Step, ask.ID, verdict.Problem)
	}
	answer.Commit = verdict.Commit
	return err
}

// check has the job's evidence checked by the worker that drives p, or here if there is none.
func (f *Factory) check(ctx context.Context, p *fold.Pipeline, job *protocol.Job) (protocol.Verdict, error) {
	for p.Driver != "" && p.Driver != protocol.Pool {
		var verdict *protocol.Verdict
		err := f.link.Do(ctx, func(call context.Context, conn *nats.Conn) error {
			call, cancel := context.WithCancel(call)
			defer cancel()
			go f.cancelIfGone(call, p, cancel) // A worker that dies sends no verdict.
			err := protocol.Call(call, conn, f.subjects.Checks(p.Driver), job, &verdict)
			if errors.Is(err, nats.ErrNoResponders) || f.gone(ctx, p) {
				return nil
			}
			return err
		})
		if verdict != nil {
			return *verdict, nil
		}
		// The worker has left, or is between connections.
		if err == nil {
			err = pause(ctx)
		}
		if err == nil {
			p, err = f.snapshot(ctx, p.ID)
		}
		if err != nil {
			return protocol.Verdict{}, err
		}
	}
	return f.runner.Check(ctx, job), nil
}

func (f *Factory) cancelIfGone(ctx context.Context, p *fold.Pipeline, cancel func()) {
	for pause(ctx) == nil {
		if f.gone(ctx, p) {
			cancel()
		}
	}
}

// gone reports whether the worker that drove p is no more.
func (f *Factory) gone(ctx context.Context, p *fold.Pipeline) bool {
	if !f.OnCluster() {
		return !f.store.Alive(p.Driver)
	}
	now, err := f.snapshot(ctx, p.ID)
	return err == nil && now.Driver != p.Driver
}
