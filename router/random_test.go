package router

import (
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// oneIn is true about once in n draws.
func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func script(id string) workflows.Step {
	return workflows.Step{ID: id, Run: "x", Ladder: escalation.Policy{Attempts: 3, Backoff: time.Second}}
}

func randomDefinition(t *rapid.T) beads.Definition {
	w := &workflows.Workflow{
		Agents: map[string]workflows.Agent{
			"first":  {Use: "command", Command: "1", Fallback: []string{"second"}, Stronger: "third"},
			"third":  {Use: "command", Command: "3", Fallback: []string{"first"}},
			"second": {Use: "command", Command: "2", Slots: 2},
		},
		Landing: script(workflows.LandingID),
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "steps") {
		w.Steps = append(w.Steps, randomStep(t, fmt.Sprint(i), w.Steps))
	}
	if oneIn(t, 5, "budget") {
		w.Budget = workflows.Budget{USD: 3, Time: 2 * time.Hour, BilledOnly: rapid.Bool().Draw(t, "billed only")}
	}
	d := beads.Definition{Workflow: w}
	if rapid.Bool().Draw(t, "worktree") {
		d.Git = &beads.Git{}
		w.Landing.Agent = "first"
		if oneIn(t, 3, "merges") {
			w.Land = workflows.LandMerge
		}
	}
	return d
}

func randomStep(t *rapid.T, id string, earlier []workflows.Step) workflows.Step {
	s := script(id)
	s.Ladder.MaxWait = 3 * time.Hour
	for _, other := range earlier {
		if rapid.Bool().Draw(t, "needs") {
			s.Needs = append(s.Needs, other.ID)
		}
	}
	switch rapid.IntRange(0, 5).Draw(t, "kind") {
	case 0:
		s.Run, s.Approve = "", "ok?"
	case 1, 2, 3:
		s.Run, s.Agent, s.Isolated = "", rapid.SampledFrom([]string{"first", "second"}).Draw(t, "agent"), rapid.Bool().Draw(t, "isolated")
	}
	switch rapid.IntRange(0, 7).Draw(t, "key") {
	case 0, 1, 2:
		if len(s.Needs) > 0 {
			s.OnReject = &workflows.Rework{Goto: rapid.SampledFrom(s.Needs).Draw(t, "goto"), Max: 2}
		}
	case 3:
		s.When = "x"
	case 4:
		s.RunsOn = []string{fmt.Sprint(rapid.IntRange(0, 1).Draw(t, "label"))}
	case 5:
		if s.Agent != "" {
			s.Iterations = 3
		}
	case 6:
		if s.Approve == "" {
			s.Units = []workflows.Unit{{ID: "x"}, {ID: "y"}}
		}
	}
	if s.Agent != "" && oneIn(t, 3, "proves") {
		s.Verify, s.Proof = []string{"x"}, workflows.ProofEnforce
	}
	s.Advisory = s.Approve == "" && oneIn(t, 5, "advisory")
	return s
}

// success is what a job gives if all goes well.
func success(job *protocol.Job) beads.Result {
	switch job.Mode {
	case beads.Split:
		return beads.Result{Chunks: []string{"a", "b"}}
	case beads.Plan:
		return beads.Result{Units: job.Step.Units}
	case beads.Work:
		return beads.Result{Dirty: job.Place != nil}
	case beads.Land, beads.Resolve:
		return beads.Result{Commit: fmt.Sprint("commit of ", job.ID)}
	case beads.When, beads.Check, beads.Commit, beads.Shelve:
	}
	return beads.Result{}
}

func randomCompletion(t *rapid.T, job *protocol.Job, now time.Time) protocol.Completion {
	done := protocol.Completion{Job: job.ID, Result: success(job)}
	if job.Mode == beads.When && oneIn(t, 3, "skips") {
		done.Skip = "no"
	}
	if oneIn(t, 3, "costs") {
		done.Result.Usage = meter.Usage{InputTokens: 1, CostUSD: new(1.0), NotionalUSD: float64(rapid.IntRange(0, 1).Draw(t, "notional"))}
	}
	if job.Scouts && rapid.Bool().Draw(t, "red") {
		done.Result.Baseline = &beads.Baseline{Failure: &escalation.Failure{Type: escalation.Error, Fingerprint: "a"}}
	}
	if s := job.Scrutiny; s != nil && job.Mode == beads.Work && oneIn(t, 2, "doubted") {
		done.Result.Proof = &beads.Proof{Verdict: beads.Doubted}
		if !s.SentBack {
			done.Result.Failure = &escalation.Failure{Type: escalation.Rejected}
		}
		return done
	}
	if !rapid.Bool().Draw(t, "fails") {
		return done
	}
	types := append(escalation.Types(), escalation.Error, escalation.Error, escalation.Error, escalation.ContextOverflow)
	f := &escalation.Failure{Type: rapid.SampledFrom(types).Draw(t, "type"), Fingerprint: rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "fingerprint")}
	switch {
	case job.Step.OnReject != nil && rapid.Bool().Draw(t, "rejects"):
		f.Type, done.Result.Findings = escalation.Rejected, "no"
	case oneIn(t, 3, "resets"):
		f.Reset = now.Add(2 * time.Hour)
	}
	done.Result.Failure, done.Result.Unmet, done.Result.Changed = f, f.Type == escalation.Error, rapid.Bool().Draw(t, "changed")
	done.Result.Checks = rapid.SampledFrom([]string{"", "", "a"}).Draw(t, "checks")
	return done
}
