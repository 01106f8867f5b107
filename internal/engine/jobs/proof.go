package jobs

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// scrutiny returns nil if b's checks are not to be tested.
func scrutiny(p *fold.Pipeline, b *fold.Bead) *protocol.Scrutiny {
	s := &protocol.Scrutiny{Mode: fold.ProofMode(&p.Definition, b.Step), Last: true}
	if s.Mode == workflows.ProofOff {
		return nil
	}
	later, first := p.Downstream(b.Step.ID), p.Jobs+1
	for _, other := range p.Beads {
		if other != b && later[other.Step.ID] && fold.ProofMode(&p.Definition, other.Step) == workflows.ProofEnforce && other.Step.When == "" {
			s.Last = false
		}
		for _, j := range other.Jobs {
			if j.Result.Start != "" && j.Number < first {
				s.Origin, first = j.Result.Start, j.Number
			}
			if j.Result.Proof != nil {
				s.Known = append(s.Known, j.Result.Proof.Findings...)
			}
		}
		if p.Top(other) != b {
			continue
		}
		for _, j := range other.Jobs[other.LifeStart:] {
			s.Declared = cmp.Or(j.Result.ChangedChecks, s.Declared)
			s.SentBack = s.SentBack || j.Result.Proof != nil && j.Result.Failure != nil
		}
	}
	for _, j := range b.Jobs {
		s.Handed = cmp.Or(s.Handed, j.Result.Start)
	}
	return s
}

// scout turns a job into the starting run, which has the checks and the variables of another step.
func scout(job *protocol.Job, p *fold.Pipeline) {
	job.Scouts, job.Step.Verify = true, nil
	if step := fold.FirstEnforced(&p.Definition); step != nil {
		job.Step.Verify, job.Step.Env, job.Step.Timeout = step.Verify, step.Env, step.Timeout
		job.Step.Sandbox = step.Sandbox
		job.Agent = new(p.Workflow.Agents[step.Agent])
	}
}

// maxAnswers bounds the operator's answers that go with a job, and maxQuestion the question of each.
const maxAnswers, maxQuestion = 12, 2000

// briefing returns what b's agent is told of the other steps.
func briefing(p *fold.Pipeline, b *fold.Bead) (brief protocol.Briefing) {
	own := p.Lineage(b)
	for _, ask := range p.Asks {
		if ask.Answer == nil || ask.Answer.Note == "" && ask.Answer.Action != beads.MarkDone || slices.Contains(own, p.Bead(ask.Step)) {
			continue
		}
		exchange := protocol.Exchange{Step: ask.Step, Answer: *ask.Answer}
		if ask.Kind != beads.FailureAsk {
			exchange.Question = text.Head(ask.Text, maxQuestion)
		}
		brief.Answers = append(brief.Answers, exchange)
	}
	brief.Answers = brief.Answers[max(0, len(brief.Answers)-maxAnswers):]
	if b.Step.Gate == nil {
		return brief
	}
	for _, j := range b.Jobs {
		brief.Raised = cmp.Or(j.Result.Findings, brief.Raised)
	}
	earlier := p.Ancestors(b)
	for _, other := range p.Beads {
		if earlier[other.Step.ID] && len(other.Step.Verify) > 0 {
			checks := script.Checks(other.Step.Verify, p.Workflow.Project)
			brief.Checked = append(brief.Checked, protocol.Checked{Step: other.Step.ID, State: other.State, Checks: checks, Proof: other.Proof()})
		}
	}
	return brief
}
