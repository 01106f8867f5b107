package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// recentReviews is how many of the latest pipelines are reviewed although their work waits for no decision.
const recentReviews = 10

// Review is one pipeline's work.
type Review struct {
	// Pipeline is a copy, whose Landed is as git shows it.
	Pipeline *fold.Pipeline
	State    beads.PipelineState
	Why      string
	// Proof is not among what a copy keeps.
	Proof    *beads.Proof
	Accounts []Account
	Change
	// Unseen says why there is no Change, or is "".
	Unseen string
}

// Account is what one step has said. Its fields are those of the Go API's Account.
type Account struct {
	Step, Agent     string
	State           beads.BeadState
	Summary         string
	Remarks         []string
	Verdict, Report string
	FollowUps       []string
}

// Reviews returns those of the named pipelines or, with no name, of the pipelines that the operator has yet to deal with.
func Reviews(ctx context.Context, s *site.Site, names []string) ([]Review, error) {
	reviews, err := site.Read(ctx, s.Client, func(v site.View) (reviews []Review, err error) {
		selected := reviewable(v.State)
		if len(names) > 0 {
			selected, err = replica.Select(v.State, names)
		}
		for _, p := range selected {
			copied, err := replica.Copy(p)
			if err != nil {
				return nil, err
			}
			reviews = append(reviews, Review{Pipeline: copied, State: v.StateOf(p), Why: describe.Standing(v.State, p), Proof: p.Proof()})
		}
		return reviews, err
	})
	if err != nil {
		return nil, err
	}
	var pipelines []*fold.Pipeline
	for _, r := range reviews {
		pipelines = append(pipelines, r.Pipeline)
	}
	fates := Fates(ctx, s, Unsettled(pipelines))
	for _, p := range pipelines {
		if fate, seen := fates[p.ID]; seen {
			p.Landed = fate.Landing
		}
	}
	if len(names) == 0 {
		reviews = slices.DeleteFunc(reviews, func(r Review) bool { return dealtWith(r.Pipeline) })
	}
	for i := range reviews {
		reviews[i].fill(ctx, s)
	}
	return reviews, context.Cause(ctx)
}

// reviewable returns the ended pipelines whose work is open, and the latest others.
func reviewable(state *fold.State) (selected []*fold.Pipeline) {
	var ends []uint64
	for _, p := range state.Pipelines {
		ends = append(ends, p.EndSeq)
	}
	slices.Sort(ends)
	ends = ends[max(0, len(ends)-recentReviews):]
	for _, p := range state.Pipelines {
		if p.Outcome != "" && (p.Landed.Open() || p.EndSeq >= ends[0]) {
			selected = append(selected, state.Pipeline(p.ID))
		}
	}
	return selected
}

// dealtWith reports whether the operator has decided on a pipeline's work. What a workflow has merged by itself, nobody has seen.
func dealtWith(p *fold.Pipeline) bool {
	return p.Landed == beads.Discarded || p.Landed == beads.Merged && p.Workflow.Land != workflows.LandMerge
}

func (r *Review) fill(ctx context.Context, s *site.Site) {
	p := r.Pipeline
	for _, b := range p.Beads {
		if a := accountOf(ctx, s, p, b); a.Summary+a.Report != "" || len(a.Remarks) > 0 {
			r.Accounts = append(r.Accounts, a)
		}
	}
	if p.Git == nil {
		return
	}
	change, err := OwnChange(ctx, s, p)
	if err != nil {
		r.Unseen = err.Error()
		return
	}
	r.Change = change
}

func accountOf(ctx context.Context, s *site.Site, p *fold.Pipeline, b *fold.Bead) Account {
	a := Account{Step: b.Step.ID, Agent: b.Credit().Agent, State: b.State}
	if b.Step.Kind() == workflows.AgentStep && len(b.Children) == 0 {
		a.Summary = b.Output
	}
	for _, j := range b.Jobs[b.LifeStart:] {
		if report := cmp.Or(j.Result.Report, j.Result.Findings); report != "" {
			a.Report, a.Verdict = report, j.Result.Verdict
		}
		a.remark(j.Result.Warnings...)
		if reason := j.Result.ChangedChecks; reason != "" {
			a.remark("it changed the checks: " + reason)
		}
	}
	if b.Step.Gate != nil && a.Report == "" && b.State == beads.Done {
		a.Report = storedReport(ctx, s, p, b)
	}
	if a.Report != "" {
		a.Verdict, a.FollowUps = cmp.Or(a.Verdict, verdictIn(a.Report, b.Step.Gate)), text.FollowUps(a.Report)
	}
	return a
}

func (a *Account) remark(remarks ...string) {
	for _, remark := range remarks {
		if !slices.Contains(a.Remarks, remark) {
			a.Remarks = append(a.Remarks, remark)
		}
	}
}
