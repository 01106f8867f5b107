package fold

import (
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
)

// ErrUnknown is matched by the error for an event that uses a word of a later release.
var ErrUnknown = errors.New("this version does not know it; upgrade the factory")

// CheckVocabulary fails with [ErrUnknown] for an event whose type or modes this
// release does not know. It must come before any other check, since such an event
// may follow rules that make it look damaged here.
func CheckVocabulary(e beads.Event) error {
	if !knownType(e.Type) {
		return fmt.Errorf("its type: %w", ErrUnknown)
	}
	for _, effect := range e.Effects {
		if err := checkMode(effect.Next); err != nil {
			return err
		}
	}
	return checkMode(e.Mode)
}

func knownType(t beads.EventType) bool {
	switch t {
	case beads.PipelineStarted, beads.PipelineReloaded, beads.PipelineDriven, beads.PipelineReleased, beads.PipelinePaused,
		beads.PipelineResumed, beads.PipelineUnblocked, beads.PipelineCompleted, beads.PipelineAborted,
		beads.PipelineReopened, beads.PipelineSettled, beads.AttemptInterrupted,
		beads.WhenStarted, beads.WhenPassed, beads.AttemptStarted, beads.AttemptContinued, beads.AttemptIterated,
		beads.AttemptPassed, beads.AttemptRefused, beads.AttemptFailed, beads.AttemptCancelled,
		beads.StepSplit, beads.StepReworked, beads.StepShelving, beads.StepWaiting, beads.StepDone, beads.StepSkipped, beads.StepFailed,
		beads.FixRecalled, beads.AgentHeld, beads.AgentReleased, beads.BudgetGranted, beads.ApprovalAsked, beads.AskAnswered,
		beads.LadderRetry, beads.LadderAsk, beads.LadderLog, beads.LadderPause, beads.LadderHandoff:
		return true
	default:
		return false
	}
}

func checkMode(m beads.Mode) error {
	switch m {
	case "", beads.Work, beads.When, beads.Split, beads.Check, beads.Plan, beads.Commit, beads.Shelve, beads.Land, beads.Resolve:
		return nil
	default:
		return fmt.Errorf("its mode %q: %w", m, ErrUnknown)
	}
}
