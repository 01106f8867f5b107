package protocol

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Job is all that a worker needs to do one. It reads nothing else of the
// pipeline's state.
type Job struct {
	ID   JobID
	Mode beads.Mode
	// Root and Home are as in [beads.Definition].
	Root, Home string
	// Workflow is the name of that, and Source its file.
	Workflow, Source string
	Step             workflows.Step
	AgentName        string                     `json:",omitempty"`
	Agent            *workflows.Agent           `json:",omitempty"`
	Env              map[string]string          `json:",omitempty"`
	Inputs           map[string]workflows.Input `json:",omitempty"`
	Prices           meter.Prices               `json:",omitempty"`
	Secrets          []string                   `json:",omitempty"`
	Project          map[string]string          `json:",omitempty"`
	Task             *beads.Task                `json:",omitempty"`
	Unit             *workflows.Unit            `json:",omitempty"`
	// Protect holds the workflow's globs, and then the step's.
	Protect []string `json:",omitempty"`
	// Place is set if the pipeline works in worktrees.
	Place *Place `json:",omitempty"`
	// Values fill the step's {{…}} fields.
	Values map[string]string `json:",omitempty"`
	// Chunks narrow the step's work down to this bead's, the widest first.
	Chunks []fold.Chunk `json:",omitempty"`
	// Findings are why the work was sent back to this step.
	Findings []fold.Finding `json:",omitempty"`
	// Output is what the step is to report, if the job only finishes what others have done.
	Output string `json:",omitempty"`

	// Try counts the attempts of the round from 1. Free ones do not raise it.
	Try int
	// Iteration counts a loop's from 1. Feedback is what the one before left unmet.
	Iteration int                 `json:",omitempty"`
	Feedback  *escalation.Failure `json:",omitempty"`
	// Since is when the bead started or was last reset, and First the number of the job that did so.
	Since time.Time
	First int
	// Start is as in [beads.Result], if an earlier job has told.
	Start string `json:",omitempty"`
	// Seen holds the fingerprints that would end the round, and Last reports that any error would.
	Seen []string `json:",omitempty"`
	Last bool     `json:",omitempty"`
	// Changed reports that an earlier job changed the workspace.
	Changed bool `json:",omitempty"`
	// Conversation is one that is worth carrying on.
	Conversation *beads.Conversation `json:",omitempty"`
	// History holds the latest failures and Notes the operator's latest, oldest first.
	History []Setback `json:",omitempty"`
	Notes   []string  `json:",omitempty"`
	// Orphans are the pipeline's jobs whose processes must be ended first.
	Orphans []int `json:",omitempty"`
}

// Setback is an earlier attempt that failed.
type Setback struct {
	Attempt int
	Job     int
	Failure escalation.Failure
}

// maxHistory bounds a job's diagnostics.
const maxHistory = 4

// NewJob describes b's active job. For a bead with none, it gives enough to
// check the evidence.
func NewJob(p *fold.Pipeline, b *fold.Bead) *Job {
	job := &Job{
		ID:       JobID{Pipeline: p.ID, Step: b.Step.ID},
		Mode:     beads.Check,
		Root:     p.Root,
		Home:     p.Home,
		Step:     *b.Step,
		Env:      p.Workflow.Env,
		Inputs:   p.Workflow.Inputs,
		Prices:   p.Workflow.Prices,
		Secrets:  p.Workflow.Secrets,
		Project:  p.Workflow.Project,
		Workflow: p.Workflow.Name,
		Source:   p.Source,
		Task:     p.Task,
		Unit:     p.Unit(b),
		Protect:  slices.Concat(p.Workflow.Protect, b.Step.Protect),
		Place:    newPlace(p, b),
		Values:   p.Values(b, append(templates(*b.Step), p.Top(b).Step.Produces...)...),
		Findings: p.Top(b).Findings,
		Output:   cmp.Or(b.Output, childrensOutput(p, b)),
		Since:    b.Since,
		First:    b.First,
		Try:      b.Round().Spent() + 1,
		Orphans:  slices.Clone(p.Orphans),
	}
	job.AgentName, job.Last = b.Agent(), job.Try >= b.Step.Ladder.Attempts
	for _, strike := range b.Round() {
		if strike.Decision.Spent {
			job.Seen = append(job.Seen, strike.Failure.Fingerprint)
		}
	}
	if b.Step.FansOut() { // Those that name a unit are the units' own.
		job.Step.Produces = slices.DeleteFunc(slices.Clone(b.Step.Produces), func(path string) bool { return template.Uses(path, "unit") })
	}
	if a := b.Active; a != nil {
		job.ID.Number, job.Mode, job.Iteration = a.Number, a.Mode, a.Iteration
		job.AgentName = cmp.Or(a.Agent, job.AgentName)
	}
	if agent, ok := p.Workflow.Agents[job.AgentName]; ok {
		job.Agent = &agent
	}
	for _, member := range p.Lineage(b) {
		if job.Notes = latest(append(job.Notes, member.Notes...)); member.Chunk != nil {
			job.Chunks = append(job.Chunks, *member.Chunk)
		}
	}
	job.recall(b.Jobs[b.LifeStart:])
	return job
}

// recall adds what the bead's earlier jobs have left.
func (job *Job) recall(jobs []*fold.Job) {
	for _, j := range jobs {
		if j.Number == 0 {
			continue
		}
		job.Start = cmp.Or(job.Start, j.Result.Start)
		job.Changed = job.Changed || j.Result.Changed
		job.Conversation = nil
		switch f := j.Result.Failure; {
		case f == nil:
		case j.Decision == nil:
			job.Feedback = f
		default:
			job.addSetback(Setback{j.Attempt, j.Number, *f})
			if j.Mode == job.Mode && job.Iteration == 0 && !slices.Contains(spoilConversation, f.Type) {
				job.Conversation = j.Result.Conversation
			}
		}
	}
	if job.Iteration <= 1 {
		job.Feedback = nil
	}
	job.History = latest(job.History)
}

var (
	// spoilConversation are the failures that a conversation would only lead back into.
	spoilConversation = []escalation.Type{escalation.ContextOverflow, escalation.ToolLoop, escalation.AgentBug, escalation.Rejected}
	// outsideCauses are no fault of the work.
	outsideCauses = []escalation.Type{
		escalation.Interrupted, escalation.RateLimit, escalation.Unavailable, escalation.Auth, escalation.Setup, escalation.Budget,
	}
)

// addSetback keeps only the last of outside causes in a row, lest they crowd out the errors.
func (job *Job) addSetback(s Setback) {
	if n := len(job.History); n > 0 && slices.Contains(outsideCauses, job.History[n-1].Failure.Type) {
		job.History = job.History[:n-1]
	}
	job.History = append(job.History, s)
}

// templates returns the texts of a step that have {{…}} fields.
func templates(s workflows.Step) []string {
	texts := slices.Concat([]string{s.Prompt, s.UnitsFrom}, s.Produces, s.Attachments)
	if s.Gate != nil {
		texts = append(texts, s.Gate.File)
	}
	return texts
}

func childrensOutput(p *fold.Pipeline, b *fold.Bead) string {
	var outputs []string
	for _, id := range b.Children {
		if output := p.Bead(id).Output; output != "" {
			outputs = append(outputs, output)
		}
	}
	return strings.Join(outputs, "\n\n")
}

func latest[T any](all []T) []T {
	return all[max(0, len(all)-maxHistory):]
}
