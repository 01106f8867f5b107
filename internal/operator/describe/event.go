// Package describe puts events, jobs and the standing of pipelines into words, for people.
package describe

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// fixedMessages are for the events that carry nothing more to tell.
var fixedMessages = map[beads.EventType]string{
	beads.PipelineDriven:    "taken up by a worker",
	beads.PipelineReleased:  "let go by its worker",
	beads.WhenStarted:       "testing its condition",
	beads.WhenPassed:        "its condition holds",
	beads.AttemptPassed:     "its evidence holds",
	beads.PipelineUnblocked: "the tasks that it depends on are done",
	beads.LadderLog:         "the failure is logged",
	beads.LadderPause:       "no new step starts until the Ask is answered",
}

// Event says what an event records. The words may hold a step's own text, and a path in the state folder dir.
func Event(e beads.Event, dir store.Dir) string {
	switch e.Type {
	case beads.PipelineStarted, beads.PipelineReloaded:
		w := e.Definition.Workflow
		message := fmt.Sprintf("%s, %s from %s", w.Name, text.Count(len(w.Steps), "step"), e.Definition.Source)
		if task := e.Definition.Task; task != nil {
			message += fmt.Sprintf(", for the task %s: %s", task.ID, task.Title)
		}
		if goal := fold.Purpose("", w.Inputs[fold.GoalInput].Value); goal != "" {
			message += ", for the goal: " + goal
		}
		return message
	case beads.PipelinePaused:
		return "paused by " + e.By
	case beads.PipelineResumed:
		return "resumed by " + e.By
	case beads.PipelineCompleted, beads.PipelineReopened, beads.PipelineSettled, beads.AttemptInterrupted:
		return afterwards(e)
	case beads.PipelineAborted:
		return e.Text + prefixed(" by ", e.By)
	case beads.WhenStarted, beads.WhenPassed, beads.PipelineUnblocked:
		return cmp.Or(e.Text, startingRun(e), fixedMessages[e.Type])
	case beads.AttemptStarted, beads.AttemptContinued:
		return Job(e.Attempt, e.Iteration, e.Mode) + prefixed(" by ", e.Agent)
	case beads.AttemptIterated:
		return fmt.Sprintf("not done after iteration %d: %s", e.Iteration, e.Result.Failure.Error)
	case beads.AttemptRefused:
		return fmt.Sprintf("no attempt is made (%s): %s", e.Result.Failure.Type, e.Result.Failure.Error)
	case beads.StepSplit:
		if units := e.Result.Units; len(units) > 0 {
			return "fans out into " + text.Count(len(units), "unit")
		}
		return "split into " + text.Count(len(e.Result.Chunks), "chunk")
	case beads.StepReworked:
		return "sends the work back: " + e.Text
	case beads.FixRecalled:
		return fmt.Sprintf("known fix: the retry gets the note that %s gave to the Ask %s: %s", e.By, e.Ask, e.Text)
	case beads.StepShelving:
		return string(e.Fate) + prefixed(" ", e.Text) + "; its work is to be set aside"
	case beads.StepFailed:
		return "failed" + prefixed(": ", e.Text)
	case beads.AgentHeld:
		return fmt.Sprintf("the agent %s is held back in every pipeline until %s (%s)", e.Agent, e.Hold.Until.Local().Format(time.RFC3339), e.Hold.Failure.Type)
	case beads.AgentReleased:
		return fmt.Sprintf("the agent %s is no longer held back", e.Agent)
	case beads.StepWaiting:
		if e.Decision.Delay == 0 {
			return "no longer waits for " + e.Agent
		}
		return fmt.Sprintf("waits %v for %s", rounded(e.Decision.Delay), e.Agent)
	case beads.BudgetGranted:
		return fmt.Sprintf("the %s budget is granted again", e.Scope)
	case beads.AttemptFailed:
		return fmt.Sprintf("attempt %d failed (%s): %s", e.Attempt, e.Result.Failure.Type, e.Result.Failure.Error)
	case beads.AttemptCancelled:
		return "stopped" + landedAnyway(*cmp.Or(e.Result, &beads.Result{}))
	case beads.StepDone:
		return "done" + prefixed(": ", e.Result.Output)
	case beads.StepSkipped:
		return "skipped: " + e.Text
	case beads.ApprovalAsked:
		return e.Text
	case beads.AskAnswered:
		return fmt.Sprintf("%s said %s", e.Answer.By, e.Answer.Action) + prefixed(" to ", e.Answer.Agent) + prefixed(": ", e.Answer.Note)
	case beads.LadderRetry:
		return decided(*e.Decision)
	case beads.LadderAsk:
		return fmt.Sprintf("asking the operator (%s)", e.Decision.Reason)
	case beads.LadderHandoff:
		return "see " + dir.Handoff(e.Ask)
	default:
		return fixedMessages[e.Type]
	}
}

// landedAnyway says that a job which was to be stopped had landed the work by then, or returns "".
func landedAnyway(r beads.Result) string {
	if !r.Landed {
		return ""
	}
	return ", but it had landed: " + r.Output
}

// startingRun returns "" for an event that is not about that.
func startingRun(e beads.Event) string {
	switch {
	case e.Result == nil:
		return ""
	case e.Type == beads.PipelineUnblocked:
		return "it no longer waits for the pipeline that went first"
	case e.Result.Baseline.Failure == nil:
		return "the checks do not fail on the starting commit"
	default:
		return RedStart + e.Result.Baseline.Failure.Error
	}
}

// RedStart begins the message of a starting run that has failed.
const RedStart = "the checks already fail on the starting commit: "

func decided(d escalation.Decision) string {
	switch {
	case d.Response == escalation.Wait:
		return fmt.Sprint("wait ", rounded(d.Delay))
	case d.Response == escalation.Promote:
		return fmt.Sprintf("the stronger agent %s gets a round (%s)", d.Agent, d.Reason)
	case d.Delay > 0:
		return fmt.Sprintf("%s in %v", d.Response, d.Delay)
	default:
		return string(d.Response) + prefixed(" to ", d.Agent)
	}
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

// Job says which part of which attempt a job is.
func Job(attempt, iteration int, mode beads.Mode) string {
	switch name := fmt.Sprint("attempt ", attempt); {
	case iteration > 0:
		return fmt.Sprintf("%s, iteration %d", name, iteration)
	case mode != beads.Work:
		return fmt.Sprintf("%s, %s", name, mode)
	default:
		return name
	}
}

// prefixed returns "" for an empty s.
func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
