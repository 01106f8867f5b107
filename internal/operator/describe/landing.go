package describe

import (
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// afterwards says what the events of the operator's dealings with a pipeline's work record.
func afterwards(e beads.Event) string {
	switch {
	case e.Type == beads.AttemptInterrupted:
		return fmt.Sprintf("attempt %d is interrupted by %s", e.Attempt, e.By) + prefixed(": ", e.Text)
	case e.Type == beads.PipelineCompleted && e.Text != "":
		return "its merge is given up: " + e.Text + prefixed(" by ", e.By)
	case e.Type == beads.PipelineCompleted && e.Fate == beads.Skipped:
		return "completed, but its work was skipped"
	case e.Type == beads.PipelineCompleted:
		return "completed"
	case e.Feedback != nil:
		return feedback(e)
	case e.Merge != nil:
		return fmt.Sprintf("reopened by %s, to be merged into %s", e.By, e.Merge.Target)
	case e.Type == beads.PipelineReopened:
		return fmt.Sprintf("reopened by %s, to be revised: %s", e.By, e.Text)
	case e.By != "":
		return fmt.Sprintf("discarded by %s; its work is kept on %s", e.By, e.Text)
	case e.Landing == beads.Merged:
		return "its branch has been merged by hand"
	case e.Landing == beads.Discarded:
		return "its branch has been deleted by hand"
	default:
		return fmt.Sprintf("its branch has been moved by hand, to %.12s", e.Result.Commit)
	}
}

// feedback says what has happened to a pull request.
func feedback(e beads.Event) string {
	switch f := e.Feedback; f.Kind {
	case beads.PullMerged:
		return "its pull request has been merged"
	case beads.PullClosed:
		return "its pull request has been closed"
	case beads.ChecksFailed:
		return fmt.Sprintf("reopened, since at %.12s %s", f.Head, f.Failure.Error)
	case beads.ChangesRequested:
		return "reopened, since a review asks for changes: " + e.Text
	default:
		return "reopened, since " + e.Text
	}
}

// Reservation says why a pipeline's work is not merged unless the operator names it, as a sentence
// without its subject. It returns "" for work that is merged, or can be without a second look.
func Reservation(p *fold.Pipeline) string {
	switch {
	case p.Landed == beads.Merged || p.Merge != nil:
		return ""
	case p.Landed == beads.Discarded:
		return "was discarded"
	case p.Outcome != beads.PipelineIsCompleted:
		return "has not completed"
	case p.Undone:
		return "had its work skipped"
	case p.Proof() != nil && p.Proof().Verdict == beads.Doubted:
		return "is doubted"
	case p.Landed == beads.Proposed:
		return "has a pull request"
	default:
		return ""
	}
}

// Awaited says what a pipeline that has not begun, or whose merge has not, waits for. It returns "" if that is no other pipeline.
func Awaited(state *fold.State, p *fold.Pipeline) string {
	if !p.Blocked || p.Outcome != "" || p.Behind != "" {
		return ""
	}
	var names []string
	for _, id := range p.After {
		earlier := state.Pipeline(id)
		switch name := earlier.TaskID() + " (" + fold.Purpose(earlier.Title(), "") + ")"; {
		case earlier.Outcome == "":
			names = append(names, name)
		case earlier.Undone && p.Merge == nil:
			names = append(names, name+", whose work was skipped")
		}
	}
	return prefixed("it waits for ", text.List(names))
}
