// Package prompt writes what an agent reads: its task, how the work will be
// judged, and what went wrong before.
package prompt

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Parts are the makings of a prompt.
type Parts struct {
	// Task is the step's prompt, with its fields filled.
	Task             string
	Produces, Verify []string
	ResultFile       string
	// Diagnostics is "" on a first attempt.
	Diagnostics string
}

// Build returns the whole prompt.
func Build(p Parts) string {
	var b strings.Builder
	if task := strings.TrimSpace(p.Task); task != "" {
		fmt.Fprintf(&b, "%s\n\n", task)
	}
	b.WriteString("# How this step ends\n\n")
	b.WriteString("You are one step of an unattended pipeline. Nobody reads along, and saying that the work is finished counts for nothing.\n\n")
	if len(p.Produces) > 0 {
		fmt.Fprintf(&b, "You must write each of these, and not leave it empty:\n\n%s\n\n", text.Fence(strings.Join(p.Produces, "\n")))
	}
	if len(p.Verify) > 0 {
		b.WriteString("When you stop, these checks are run, and each must exit 0. Make them pass by doing the work, never by weakening them.\n\n")
		for _, script := range p.Verify {
			fmt.Fprintf(&b, "%s\n\n", text.Fence(script))
		}
	}
	fmt.Fprintf(&b, `As your last action, write one of these JSON objects to %s (the path is also in $RALPH_RESULT_FILE):

- {"status": "complete", "summary": "what you did, for the steps that follow"}
- {"status": "failed", "error": "what stopped you"}
- {"status": "blocked", "error": "your question"}, if only the operator can unblock you
`, p.ResultFile)
	if p.Diagnostics != "" {
		fmt.Fprintf(&b, "\n%s", p.Diagnostics)
	}
	return b.String()
}

// Setback is an earlier attempt that failed.
type Setback struct {
	Attempt int
	Failure escalation.Failure
	// Log is the path of all that it printed, or "".
	Log string
}

// Diagnostics tells an attempt about those before it, and passes on the
// operator's notes. Both lists are oldest first. It returns "" for none.
func Diagnostics(history []Setback, notes []string) string {
	var b strings.Builder
	if len(history) > 0 {
		b.WriteString("# Earlier attempts\n\n")
		b.WriteString("This step has been tried before, and the workspace is as those attempts left it. " +
			"Find the cause before you change anything: the same error twice stops the pipeline.\n\n")
	}
	for i, s := range history {
		f := s.Failure
		fmt.Fprintf(&b, "## Attempt %d: %s\n\n%s\n\n", s.Attempt, f.Type, text.Fence(f.Error))
		if i < len(history)-1 {
			continue
		}
		if !strings.Contains(f.Error, f.Output) {
			fmt.Fprintf(&b, "Its output ended with:\n\n%s\n\n", text.Fence(f.Output))
		}
		if len(f.Artifacts) > 0 {
			fmt.Fprintf(&b, "It left these files, which may be incomplete:\n\n%s\n\n", text.Fence(strings.Join(f.Artifacts, "\n")))
		}
		if s.Log != "" {
			fmt.Fprintf(&b, "All of its output is in %s\n\n", s.Log)
		}
	}
	if len(notes) > 0 {
		fmt.Fprintf(&b, "# From the operator\n\n%s\n", strings.Join(notes, "\n\nLater:\n\n"))
	}
	return b.String()
}
