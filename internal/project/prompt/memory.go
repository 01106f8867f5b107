package prompt

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Memory is what earlier agents have said, as far as it concerns this one.
type Memory struct {
	Groundwork []protocol.Groundwork
	Iterations []protocol.IterationNote
}

func writeMemory(b *strings.Builder, m Memory) {
	if len(m.Groundwork) > 0 {
		b.WriteString("# The tasks that this one builds on\n\nThis is what their builders said when they finished.\n\n")
	}
	for _, g := range m.Groundwork {
		fmt.Fprintf(b, "## %s: %s\n\n%s\n\n", g.Task, g.Title, text.Fence(g.Summary))
	}
	if len(m.Iterations) > 0 {
		b.WriteString("# Notes from earlier iterations\n\nThe workspace holds all of their work.\n\n")
	}
	for _, note := range m.Iterations {
		fmt.Fprintf(b, "## Iteration %d\n\n%s\n\n", note.Iteration, text.Fence(note.Text))
	}
}

func writeIterationSignal(b *strings.Builder, p Parts) {
	fmt.Fprintf(b, `You are one iteration of a loop. As your last action, write one of these JSON objects to %s (the path is also in $RALPH_RESULT_FILE):

- {"status": "continue", "summary": "what you did, in one line; then what is next, and what the next iteration should know"}, while work remains
- {"status": "complete", "summary": "what you did"}, only when all of the work is done
- {"status": "failed", "error": "what stopped you"}
- {"status": "blocked", "error": "your question"}, if only the operator can unblock you
`, p.ResultFile)
}
