package gitflow

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	maxSubject = 72
	maxBody    = 4 << 10
)

// conventional is a subject that a commit-msg hook may insist on, and which is kept as the agent wrote it.
var conventional = regexp.MustCompile(`^[a-z]+(\([^)]*\))?!?: \S`)

// describe returns the words of the step's commit.
func describe(job *protocol.Job, summary string) (subject, body string) {
	step := job.Step
	body = strings.TrimSpace(text.Printable(summary))
	first, rest, _ := strings.Cut(body, "\n")
	switch {
	case step.Kind() == workflows.RunStep:
		return text.Head(step.ID+": "+launch.Brief(step.Run), maxSubject), ""
	case conventional.MatchString(first):
		subject = first
	case first == "" && job.Task != nil:
		subject = step.ID + ": " + text.Line(job.Task.Title)
	default:
		subject = strings.TrimSuffix(step.ID+": "+first, ": ")
	}
	if len(subject) <= maxSubject {
		body = strings.TrimSpace(rest)
	}
	return text.Head(subject, maxSubject), text.Head(body, maxBody)
}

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
	return w.Shell.Masker.String(b.String())
}
