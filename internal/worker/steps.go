package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// when runs the step's test, or makes the pipeline's starting run.
func when(ctx context.Context, in input) protocol.Completion {
	if in.job.Scouts {
		return completion(evidence.Scout(ctx, in.w))
	}
	skip, failure := in.w.Shell.When(ctx)
	return protocol.Completion{Skip: skip, Result: beads.Result{Failure: failure}}
}

// work runs the step's script or agent, beside its application if it has one, and judges the work.
func work(ctx context.Context, in input) protocol.Completion {
	result := workBesideApp(ctx, in)
	conclude(ctx, in, result)
	return completion(result)
}

func workBesideApp(ctx context.Context, in input) beads.Result {
	a := attempt{input: in, occasion: evidence.Worked}
	if in.job.Step.QA != nil {
		app, err := launch.StartApp(ctx, in.w.Shell)
		if err != nil {
			return judged(beads.Result{Output: carried(in.job)}, evidence.AppFailed(ctx, in.w.Shell, err))
		}
		defer app.Stop()
		a.proxy = app.Proxy
	}
	return a.make(ctx)
}

// split has the agent break the work into chunks.
func split(ctx context.Context, in input) protocol.Completion {
	return completion(attempt{input: in, occasion: evidence.Split}.make(ctx))
}

// plan finds the units that the step fans out into.
func plan(ctx context.Context, in input) protocol.Completion {
	in.w.Since() // It is noted now, since the units' files must be newer.
	units, err := findUnits(ctx, in.w.Shell)
	return completion(beads.Result{Output: carried(in.job), Units: units, Failure: in.w.Shell.FailAs(escalation.AgentBug, err)})
}

func findUnits(ctx context.Context, sh *launch.Shell) ([]workflows.Unit, error) {
	units := sh.Job.Step.Units
	if from := sh.Job.Step.UnitsFrom; from != "" {
		file := sh.Path(template.Fill(from, sh.Job.Values))
		if err := sh.Vet(ctx, false, file); err != nil {
			return nil, fmt.Errorf("units: %w", err)
		}
		loaded, err := workflows.LoadUnits(file)
		if err != nil {
			return nil, errors.New("units: " + strings.ReplaceAll(err.Error(), sh.Dir+"/", ""))
		}
		units = loaded
	}
	for _, unit := range units {
		for _, dir := range unit.AllowedDirectories {
			// Through a link the directory could overlap another unit's, or leave the workspace.
			if resolved, err := store.Locate(sh.Path(dir)); err == nil && string(resolved) != sh.Path(dir) {
				return nil, fmt.Errorf("units: the directory %s of the unit %s is reached through a symbolic link", dir, unit.ID)
			}
		}
	}
	return units, nil
}

// check judges the work that the step's chunks or units have done.
func check(ctx context.Context, in input) protocol.Completion {
	result := judged(beads.Result{Output: carried(in.job)}, evidence.Judge(ctx, evidence.Claim{Occasion: evidence.Joined, Workspace: in.w}))
	conclude(ctx, in, result)
	return completion(result)
}

// answered judges a step that the operator says is done.
func answered(ctx context.Context, in input) protocol.Completion {
	if in.job.Step.Kind() == workflows.LandStep {
		return landedByHand(ctx, in)
	}
	return completion(judged(beads.Result{}, evidence.Judge(ctx, evidence.Claim{Occasion: evidence.Answered, Workspace: in.w})))
}

// conclude remarks on work that has passed, and commits the report of a review that
// rejects. That is finished work too, and is not left for another step to commit.
func conclude(ctx context.Context, in input, result beads.Result) {
	if result.Failure == nil {
		gitflow.Remark(ctx, in.w)
	}
	if place := in.job.Place; result.Findings != "" && place != nil && !place.Own && in.job.Agent != nil {
		_ = gitflow.Commit(ctx, in.w, gitflow.Rejection) // If a hook refuses it, the next commit takes it along.
	}
}
