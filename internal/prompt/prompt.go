// Package prompt writes what an agent reads: its standing instructions, its
// task, how the work will be judged, and what went wrong before.
package prompt

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxExcerpt is how much of a task goes with the request to split it, and with
// each chunk: the whole may be what did not fit.
const maxExcerpt = 24 << 10

// Parts are the makings of a prompt.
type Parts struct {
	// Task is the step's prompt, with its fields filled.
	Task string
	// Chunks narrow the task down, the widest first.
	Chunks []beads.Chunk
	// Split asks for the work to be broken into chunks, not done.
	Split            bool
	Attachments      []Attachment
	Produces, Verify []string
	// Tools reports that the agent has the completion tools.
	Tools      bool
	ResultFile string
	// Diagnostics is "" on a first attempt.
	Diagnostics string
}

// Attachment is a file that goes with the task.
type Attachment struct {
	// Name is as the workflow gives it, and Path where the agent finds it.
	Name, Path string
	Inline     bool
}

// TaskFile returns where the whole task must be written because the request
// holds only an excerpt, or "".
func (p Parts) TaskFile() string {
	if len(p.Task) <= maxExcerpt || !p.Split && len(p.Chunks) == 0 {
		return ""
	}
	return filepath.Join(filepath.Dir(p.ResultFile), "task.md")
}

// System returns the standing instructions.
func System(Parts) string {
	return "You are one step of an unattended pipeline. Nobody reads along, and saying that the work is finished counts for nothing.\n"
}

// Request returns what is asked of this attempt.
func Request(p Parts) string {
	var b strings.Builder
	writeTask(&b, p)
	if p.Split {
		writeSplit(&b, p)
		return b.String()
	}
	writeEnding(&b, p)
	if p.Diagnostics != "" {
		fmt.Fprintf(&b, "\n%s", p.Diagnostics)
	}
	return b.String()
}

func writeTask(b *strings.Builder, p Parts) {
	task := strings.TrimSpace(p.Task)
	if file := p.TaskFile(); file != "" {
		task = fmt.Sprintf("%s\n\n[The task is too long to show here. All of it is in %s: search that, or read it in parts.]\n\n…%s",
			text.Head(task, maxExcerpt*3/4), file, strings.ToValidUTF8(task[max(0, len(task)-maxExcerpt/4):], ""))
	}
	if task != "" {
		fmt.Fprintf(b, "%s\n\n", task)
	}
	if len(p.Attachments) > 0 {
		b.WriteString("# Attachments\n\n")
		for _, a := range p.Attachments {
			if a.Inline {
				fmt.Fprintf(b, "- %s comes with this message.\n", a.Name)
			} else {
				fmt.Fprintf(b, "- %s: read its copy at %s\n", a.Name, a.Path)
			}
		}
		b.WriteString("\n")
	}
	for _, c := range p.Chunks {
		fmt.Fprintf(b, "# Your part: %d of %d\n\nThe work above is too large for one context, so it is done in parts, in order. "+
			"The earlier parts are in the workspace, and the later ones are for others. Do only this:\n\n%s\n\n",
			c.Index+1, len(c.All), text.Head(c.All[c.Index], maxExcerpt))
	}
}

func writeSplit(b *strings.Builder, p Parts) {
	b.WriteString(`# Split this work; do not do it

The work above overflowed an agent's context. Break what remains of it into 2 to 8 chunks, which fresh agents will do one after the other. Each will see the work above and its own chunk, so a chunk must say what to change and where, and be small enough to finish without reading much. Look at the workspace only as far as you need to, read no large file whole, and change nothing.

`)
	if p.Tools {
		b.WriteString("Then call the tool submit_chunks. Without that tool, write")
	} else {
		b.WriteString("Then write")
	}
	fmt.Fprintf(b, ` {"chunks": ["first part", "second part"]} to %s (the path is also in $RALPH_RESULT_FILE).`+"\n", p.ResultFile)
}

func writeEnding(b *strings.Builder, p Parts) {
	b.WriteString("# How this step ends\n\n")
	if len(p.Produces) > 0 {
		fmt.Fprintf(b, "You must write each of these, and not leave it empty:\n\n%s\n\n", text.Fence(strings.Join(p.Produces, "\n")))
	}
	if len(p.Verify) > 0 {
		b.WriteString("When you stop, these checks are run, and each must exit 0. Make them pass by doing the work, never by weakening them.\n\n")
		for _, script := range p.Verify {
			fmt.Fprintf(b, "%s\n\n", text.Fence(script))
		}
	}
	if p.Tools {
		b.WriteString("As your last action, call the tool declare_complete with a summary for the steps that follow, " +
			"or declare_blocked if only the operator can unblock you. If you have failed, or lack those tools, write")
	} else {
		b.WriteString("As your last action, write")
	}
	fmt.Fprintf(b, ` one of these JSON objects to %s (the path is also in $RALPH_RESULT_FILE):

- {"status": "complete", "summary": "what you did, for the steps that follow"}
- {"status": "failed", "error": "what stopped you"}
- {"status": "blocked", "error": "your question"}, if only the operator can unblock you
`, p.ResultFile)
}
