package fold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// ProofMode returns the mode in force for a step. It is off for all but an agent that works against verify in a worktree.
func ProofMode(d *beads.Definition, step *workflows.Step) workflows.ProofMode {
	if d.Git == nil || step.Kind() != workflows.AgentStep || len(step.Verify) == 0 || step.Gate != nil ||
		cmp.Or(step.Permissions, d.Workflow.Agents[step.Agent].Permissions) == string(agents.ReadOnly) {
		return workflows.ProofOff
	}
	return cmp.Or(step.Proof, workflows.ProofReport)
}

// FirstEnforced returns the step whose checks the starting run tries, or nil if there is nothing to try:
// no step enforces its proof, or the first has no check, or it is yet to write the check's script.
func FirstEnforced(d *beads.Definition) *workflows.Step {
	for i := range d.Workflow.Steps {
		step := &d.Workflow.Steps[i]
		if ProofMode(d, step) != workflows.ProofEnforce {
			continue
		}
		checks := strings.Join(script.Checks(step.Verify, d.Workflow.Project), "\n")
		if checks == "" || slices.ContainsFunc(step.Produces, func(file string) bool { return strings.Contains(checks, file) }) {
			return nil
		}
		return step
	}
	return nil
}

// noteBaseline records the starting run's outcome if a result has it, and reports whether it has.
func (p *Pipeline) noteBaseline(r *beads.Result) bool {
	if r == nil || r.Baseline == nil {
		return false
	}
	p.Baseline = r.Baseline
	p.markScouts()
	return true
}

// markScouts has each agent step begin with the starting run, for as long as that is due.
func (p *Pipeline) markScouts() {
	due := p.StartingRun && p.Baseline == nil && FirstEnforced(&p.Definition) != nil
	for _, b := range p.Beads {
		b.Scouts = due && b.Step.Kind() == workflows.AgentStep || b.Scouts && b.Active != nil
	}
}

// RedAtStart returns how the checks failed on the pipeline's starting commit, or nil.
func (p *Pipeline) RedAtStart() *escalation.Failure {
	if p.Baseline == nil {
		return nil
	}
	return p.Baseline.Failure
}

// WaitsFor returns the pipelines that keep p from starting while it is blocked.
func (p *Pipeline) WaitsFor() []string {
	switch {
	case p.Merge != nil:
		return p.Merge.After
	case p.Behind != "":
		return []string{p.Behind}
	default:
		return p.After
	}
}

// Proof returns that of the work with which the bead has passed, or nil.
func (b *Bead) Proof() *beads.Proof {
	if b.State != beads.Done && (b.Next != beads.Commit && b.Next != beads.Resolve || b.State == beads.Skipped || b.State == beads.Failed) {
		return nil
	}
	return b.proof
}

// Proof sums up the proofs of the pipeline's steps. It is nil until a step that has one has ended.
func (p *Pipeline) Proof() *beads.Proof {
	// Of several verdicts the last in this list stands.
	ranks := []beads.Verdict{beads.Unchecked, beads.Checked, beads.Proven, beads.Doubted}
	var sum *beads.Proof
	for _, b := range p.Beads {
		own := b.Proof()
		if own == nil && (b.State == beads.Skipped || b.State == beads.Failed) && p.Outcome != beads.PipelineIsAborted && ProofMode(&p.Definition, b.Step) != workflows.ProofOff {
			own = &beads.Proof{Verdict: beads.Unchecked}
		}
		if own == nil {
			continue
		}
		sum = cmp.Or(sum, &beads.Proof{Verdict: own.Verdict})
		if slices.Index(ranks, own.Verdict) > slices.Index(ranks, sum.Verdict) {
			sum.Verdict = own.Verdict
		}
		sum.Checks, sum.Findings, sum.Trials = union(sum.Checks, own.Checks), union(sum.Findings, own.Findings), append(sum.Trials, own.Trials...)
	}
	return sum
}

func union[T comparable](all, more []T) []T {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Doubted returns the pipelines whose work a merge of p would bring, p among them, and which an enforced proof doubts.
func (s *State) Doubted(p *Pipeline) []*Pipeline {
	return slices.DeleteFunc(append(s.Foundations(p), p), func(one *Pipeline) bool {
		return one != p && one.Landed == beads.Merged || !slices.ContainsFunc(one.Beads, func(step *Bead) bool {
			return step.Step.Proof == workflows.ProofEnforce && step.Proof() != nil && step.Proof().Verdict == beads.Doubted
		})
	})
}

// NeedsClearance reports whether b is a landing that would merge doubted work, and which the operator has not approved since p was last revised.
func (s *State) NeedsClearance(p *Pipeline, b *Bead) bool {
	if !b.Lands() || p.Workflow.Land != workflows.LandMerge || p.Merge != nil || b.First != 0 {
		return false
	}
	return len(s.Doubted(p)) > 0 && !slices.ContainsFunc(p.Asks, func(a *Ask) bool {
		return a.Step == b.Step.ID && a.Seq > p.Revised && a.Answer != nil && a.Answer.Action == beads.Approve
	})
}

// Report returns the report with which the bead's gate has passed, or "".
func (b *Bead) Report() string {
	for _, j := range slices.Backward(b.Jobs[b.LifeStart:]) {
		if j.Result.Report != "" {
			return j.Result.Report
		}
	}
	return ""
}
