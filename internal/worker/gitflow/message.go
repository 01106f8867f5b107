package gitflow

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// message returns a commit's message, with trailers that say whose work it is.
func (w *Workspace) message(subject, body string, credits ...fold.Credit) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", subject)
	if body != "" {
		fmt.Fprintf(&b, "%s\n\n", body)
	}
	fmt.Fprintf(&b, "%s: %s\n", workspace.PipelineTrailer, w.Job.ID.Pipeline)
	if task := w.Job.Task; task != nil {
		fmt.Fprintf(&b, "Ralph-Task: %s\n", text.Line(task.ID))
	}
	for _, c := range credits {
		fmt.Fprintf(&b, "Ralph-Step: %s\n", c.Step)
		if c.Agent != "" {
			fmt.Fprintf(&b, "Ralph-Agent: %s\n", c.Agent)
		}
		fmt.Fprintf(&b, "Ralph-Attempt: %d\n", c.Attempt)
	}
	message := w.Shell.Masker.String(b.String())
	if place := w.Job.Place; place != nil && place.Land == workflows.LandPR { // A commit can close an issue too.
		return forge.Unclosing(message)
	}
	return message
}
