package factory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// TakeUp watches a submission's source of tasks until ctx ends, and then returns nil. It starts each task that has had no
// pipeline, once there is a slot for it and the daily budget is not spent. Call [Factory.Serve] beside it.
//
// It fails for a submission that is invalid at the start. What goes wrong later is a warning, and is tried again.
func (f *Factory) TakeUp(ctx context.Context, s Submission) error {
	if s.Tasks == "" {
		return protocol.Invalidf("name a source of tasks to take up")
	}
	if f.opts.Slots == NoSlots && !f.OnCluster() {
		return protocol.Invalidf("tasks cannot be taken up with no slots")
	}
	if err := f.site.MayChange(); err != nil {
		return err
	}
	if _, err := f.driver.Start(ctx, true); err != nil {
		return err
	}
	r, said := loader.Request(s), map[string]bool{}
	r.OnNotice, r.OnWarning = nil, func(warning string) {
		if !said[warning] {
			said[warning] = true
			loader.Request(s).Warn(warning)
		}
	}
	for first := true; ; first = false {
		started, err := f.takeUp(ctx, r, first)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // That is how it is told to stop.
		case err != nil && first:
			return err
		case err != nil:
			r.Warn("no task is taken up for now: " + err.Error())
		}
		for _, p := range started {
			loader.Request(s).Notify(fmt.Sprintf("The task %s is taken up, as the pipeline %s.", text.Line(p.Task), p.ID))
		}
		select {
		case <-time.After(f.poll()):
		case <-ctx.Done():
		}
	}
}

// takeUp starts the tasks that are new. It first finds out whether there are any, since a submission costs far more than that.
func (f *Factory) takeUp(ctx context.Context, r loader.Request, first bool) ([]Pipeline, error) {
	config, err := workflows.LoadConfig(f.site.Project.ConfigFile())
	if err != nil {
		return nil, protocol.Invalid(err)
	}
	choose := func(state *fold.State, all []protocol.Submission) []protocol.Submission {
		fresh := leaveOut(state, all, r, func(*fold.Pipeline) bool { return true })
		fresh = slices.DeleteFunc(fresh, func(sub protocol.Submission) bool { return state.Having(sub.Definition.Task, sub.Alias) != nil })
		if len(fresh) > 0 && dailySpent(state, fresh[0].Definition.Workflow) {
			r.Warn("the daily budget is spent, so new tasks wait")
			return nil
		}
		return fresh[:min(len(fresh), max(0, cmp.Or(max(f.opts.Slots, 0), config.Slots)-underWay(state)))]
	}
	l := f.patientLoader()
	definitions, err := l.Definitions(ctx, r)
	if err == nil && first {
		err = l.Approach(ctx, r, definitions)
	}
	if err != nil {
		return nil, err
	}
	if fresh, err := f.submissions(ctx, r, definitions, choose); err != nil || len(fresh) == 0 {
		return nil, err
	}
	return f.submit(ctx, r, choose)
}

// chooser picks the tasks to start, each of which comes after those that it depends on.
type chooser func(*fold.State, []protocol.Submission) []protocol.Submission

// leaveOut drops each task whose last pipeline came to nothing, if it is to stay so and is not renewed, and all that depend on such a task.
func leaveOut(state *fold.State, all []protocol.Submission, r loader.Request, stays func(last *fold.Pipeline) bool) []protocol.Submission {
	dropped := map[string]bool{}
	return slices.DeleteFunc(all, func(sub protocol.Submission) bool {
		task := sub.Definition.Task
		if task == nil || state.Having(task, sub.Alias) != nil {
			return false
		}
		if last := state.Latest(task); last != nil && stays(last) && !last.Renewed(task) {
			dropped[task.ID] = true
			r.Warn(fmt.Sprintf("the task %s is not started again, since its pipeline %s was given up; %s", task.ID, last.ID, howToRenew(task)))
		} else if i := slices.IndexFunc(sub.Depends, func(id string) bool { return dropped[id] }); i >= 0 {
			dropped[task.ID] = true
			r.Warn(fmt.Sprintf("the task %s is not started: it depends on %s", task.ID, sub.Depends[i]))
		}
		return dropped[task.ID]
	})
}

func howToRenew(task *beads.Task) string {
	if task.URL != "" {
		return "label the issue again, or run it by its number"
	}
	return "run the list by hand, or change the task's title"
}

func dailySpent(state *fold.State, w *workflows.Workflow) bool {
	today := state.DailyCost(time.Now())
	usd, _ := today.Cost()
	if w.Budget.BilledOnly {
		usd = today.Billed()
	}
	return w.DailyUSD > 0 && usd >= w.DailyUSD
}

// underWay counts the pipelines that can use a slot without the operator.
func underWay(state *fold.State) (n int) {
	for _, p := range state.Pipelines {
		if p.Outcome == "" && !p.Blocked && p.State() != beads.PipelineIsPaused {
			n++
		}
	}
	return n
}

// submissions returns the pipelines to submit.
func (f *Factory) submissions(ctx context.Context, r loader.Request, definitions []beads.Definition, choose chooser) ([]protocol.Submission, error) {
	all, err := f.patientLoader().Submissions(ctx, r, definitions)
	if err != nil || len(all) == 0 || choose == nil {
		return all, err
	}
	return site.Read(ctx, f.site.Client, func(v site.View) ([]protocol.Submission, error) { return choose(v.State, slices.Clone(all)), nil })
}

func (f *Factory) patientLoader() loader.Loader {
	l := f.loader
	l.Patient = true
	return l
}
