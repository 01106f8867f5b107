package prompt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// maxExcerpt is how much of a task goes with the request to split it, and with
// each chunk: the whole may be what did not fit.
const maxExcerpt = 24 << 10

// Parts are the makings of a request.
type Parts struct {
	// Codebase is the index, or "".
	Codebase string
	// Task is the boot prompt and the step's own, with their fields filled.
	Task string
	// Roles are the roles that the task names.
	Roles  []string
	Memory Memory
	// Unit and Chunks narrow the task down, the widest first.
	Unit   *workflows.Unit
	Chunks []fold.Chunk
	// Joined reports that units have done the task, and their work together fails its checks.
	Joined bool
	// Split asks for the work to be broken into chunks, and Conflicts for the listed
	// files' conflicts to be resolved. Either stands in place of doing it.
	Split     bool
	Conflicts []string
	// Red, if set, asks instead for a merge to be mended, whose checks fail so.
	Red *escalation.Failure

	Attachments     []Attachment
	QA              string
	Produces        []Product
	Verify, Protect []string
	Gate            *workflows.Gate
	ReadOnly        bool
	// Iterates reports that the agent is one iteration of a loop that goes on until it signals completion.
	Iterates bool
	// Proved reports that the checks will themselves be tested.
	Proved bool
	// Briefing and RedAtStart are as in [protocol.Job].
	Briefing   protocol.Briefing
	RedAtStart *escalation.Failure
	// Tools reports that the agent has the completion tools.
	Tools      bool
	ResultFile string
	// Diagnostics is "" on a first attempt.
	Diagnostics string
	// Sandbox is nil unless the agent is confined.
	Sandbox *workflows.Sandbox
}

// Product is a file to be written, and its JSON Schema if it has one.
type Product struct{ Path, Schema string }

// Attachment is a file that goes with the task.
type Attachment struct {
	// Name is as the workflow gives it, and Path where the agent finds it.
	Name   string `json:"name"`
	Path   string `json:"path"`
	Inline bool   `json:"inline"`
	// Text is its content, if that is short text.
	Text string `json:"-"`
}

// TaskFile returns where the whole task must be written because the request
// contains only an excerpt, or "".
func (p Parts) TaskFile() string {
	if len(p.Task) <= maxExcerpt || !p.Split && len(p.Chunks) == 0 {
		return ""
	}
	return filepath.Join(filepath.Dir(p.ResultFile), "task.md")
}

// Whole returns the prompt of an agent that has no channel for standing instructions.
func Whole(system, request string) string { return paragraphs(system, request) + "\n" }

// Request returns the layers Codebase, Task and Retry.
func Request(p Parts) string {
	var b strings.Builder
	if p.Codebase != "" {
		fmt.Fprintf(&b, "# Codebase\n\nThe project's files, with the names that they export:\n\n%s\n\n", text.Fence(p.Codebase))
	}
	writeTask(&b, p)
	switch {
	case p.Split:
		writeSplit(&b, p)
		return b.String()
	case len(p.Conflicts) > 0:
		writeConflicts(&b, p)
	case p.Red != nil:
		writeMend(&b, *p.Red)
	default:
		writeBriefing(&b, p.Briefing, p.RedAtStart)
		writeEvidence(&b, p)
	}
	if p.Sandbox != nil {
		writeSandbox(&b, *p.Sandbox)
	}
	writeSignal(&b, p)
	if p.Diagnostics != "" {
		fmt.Fprintf(&b, "\n%s", p.Diagnostics)
	}
	return b.String()
}

func writeSandbox(b *strings.Builder, s workflows.Sandbox) {
	open := slices.Concat([]string{"$TMPDIR", "the build caches"}, s.Write)
	fmt.Fprintf(b, "# The sandbox\n\nYou work in a sandbox. Credentials are hidden, and outside the workspace only these can be written: %s. ", text.List(open))
	if s.Offline {
		b.WriteString("There is no network. ")
	}
	if hidden := slices.DeleteFunc(slices.Clone(s.Hide), func(path string) bool { return strings.HasPrefix(path, "!") }); len(hidden) > 0 {
		fmt.Fprintf(b, "These are hidden too, so if git shows them as changed or cannot read them, leave them out of its commands: %s. ", text.List(hidden))
	}
	b.WriteString("If the work cannot be done without something that is denied, do not look for a way round: report that you are blocked, and quote the error.\n\n")
}

func writeTask(b *strings.Builder, p Parts) {
	task := strings.TrimSpace(p.Task)
	if file := p.TaskFile(); file != "" {
		task = fmt.Sprintf("%s\n\n[The task is too long to show here. All of it is in %s: search that, or read it in parts.]\n\n…%s",
			text.Head(task, maxExcerpt*3/4), file, strings.ToValidUTF8(task[max(0, len(task)-maxExcerpt/4):], ""))
	}
	if task != "" && !strings.HasPrefix(task, "# Task") {
		b.WriteString("# Task\n\n")
	}
	if len(p.Roles) > 0 {
		task += "\n\nThese roles matter most here: " + text.List(p.Roles) + "."
	}
	task = paragraphs(task, p.QA)
	if task != "" {
		fmt.Fprintf(b, "%s\n\n", task)
	}
	if u := p.Unit; u != nil {
		fmt.Fprintf(b, "# Your unit: %s\n\n%s\n\n", u.ID, paragraphs(u.Description, "Other agents do the other units at the same time, and you cannot see their work. "+
			"You may read everything, but change only what is under "+text.List(u.AllowedDirectories)+". A change anywhere else stops the pipeline."))
	} else if p.Joined && len(p.Conflicts) == 0 {
		b.WriteString("# Make the units fit together\n\nThis work has been done in units, side by side, and they are all merged. " +
			"Together they fail the step's checks. Mend that, wherever the fault lies.\n\n")
	}
	writeAttachments(b, p.Attachments)
	writeMemory(b, p.Memory)
	for _, c := range p.Chunks {
		fmt.Fprintf(b, "# Your part: %d of %d\n\nThe work above is too large for one context, so it is done in parts, in order. "+
			"The earlier parts are in the workspace, and the later ones are for others. Do only this:\n\n%s\n\n",
			c.Index+1, len(c.All), text.Head(c.All[c.Index], maxExcerpt))
	}
}

func writeAttachments(b *strings.Builder, attachments []Attachment) {
	if len(attachments) > 0 {
		b.WriteString("# Attachments\n\n")
	}
	for _, a := range attachments {
		switch {
		case a.Inline:
			fmt.Fprintf(b, "%s comes with this message.\n\n", a.Name)
		case a.Text != "":
			fmt.Fprintf(b, "%s, which has a copy at %s:\n\n%s\n\n", a.Name, a.Path, text.Fence(a.Text))
		default:
			fmt.Fprintf(b, "%s: read its copy at %s\n\n", a.Name, a.Path)
		}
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

func writeConflicts(b *strings.Builder, p Parts) {
	fmt.Fprintf(b, `# Resolve a merge conflict

This pipeline's work is finished, and is being merged with work that others have done meanwhile. Your only job is to resolve the conflicts in these files:

%s

HEAD is the others' work, and MERGE_HEAD is this pipeline's. Read what each side changed and why (git log -p --merge), and write a version that keeps the purpose of both. Leave no conflict marker, run the tests, and neither commit nor abort the merge. If the two cannot both hold, report that you are blocked.

# How this step ends

`, text.Fence(strings.Join(p.Conflicts, "\n")))
}

func writeMend(b *strings.Builder, red escalation.Failure) {
	fmt.Fprintf(b, "# Mend a merge\n\nThis pipeline's work is finished, and has been merged with work that others have done meanwhile. "+
		"Git found no conflict, but the merged files fail the checks:\n\n%s\n\n", text.Fence(red.Error))
	writeDetails(b, Setback{Failure: red})
	b.WriteString("Your only job is to make the two sides fit together, with the smallest change that keeps the purpose of both. Read what each changed (git log -p). " +
		"Do not delete, skip or weaken a test. If the two cannot both hold, report that you are blocked.\n\n# How this step ends\n\n")
}

func writeEvidence(b *strings.Builder, p Parts) {
	b.WriteString("# How this step ends\n\n")
	if len(p.Produces) > 0 {
		b.WriteString("You must write each of these, and not leave it empty:\n\n")
		for _, product := range p.Produces {
			fmt.Fprintf(b, "- %s", product.Path)
			if product.Schema != "" {
				fmt.Fprintf(b, ", as JSON that fits this schema: %s", product.Schema)
			}
			b.WriteString("\n")
		}
		b.WriteString("\n")
	}
	if len(p.Verify) > 0 {
		b.WriteString("When you stop, these checks are run, and each must exit 0. Make them pass by doing the work, never by weakening them.\n\n")
		for _, script := range p.Verify {
			fmt.Fprintf(b, "%s\n\n", text.Fence(script))
		}
	}
	if p.Proved {
		b.WriteString("The factory then tests the checks themselves: it runs the old tests on your code, and your tests on the old code. " +
			`If the task makes you change, skip or remove an existing test or check, say which and why as "changed_checks" when you signal completion.` + "\n\n")
	}
	if p.ReadOnly {
		b.WriteString("You may not change any file, and you may have no way to run commands. Work from this prompt and from the files that you can read.\n\n")
	} else if len(p.Protect) > 0 {
		fmt.Fprintf(b, "You may not change files that match: %s\n\n", text.List(p.Protect))
	}
	if g := p.Gate; g != nil {
		if p.ReadOnly {
			b.WriteString(`Signal completion with a "verdict" and with your whole report, in Markdown, as "findings".`)
		} else {
			fmt.Fprintf(b, `Write your report to %s, and end it with a line "Verdict: WORD", outside any code fence.`, g.File)
		}
		fmt.Fprintf(b, " These verdicts pass the work: %s. These send it back, with your report as its only guide: %s. "+
			"Either way your own step is complete.\n\n", text.List(g.Pass), text.List(g.Fail))
	}
}

func writeSignal(b *strings.Builder, p Parts) {
	if p.Iterates {
		writeIterationSignal(b, p)
		return
	}
	with, complete := "a summary for the steps that follow", `{"status": "complete", "summary": "what you did, for the steps that follow"}`
	if p.Gate != nil && p.ReadOnly {
		with = "your verdict, your findings and a summary"
		complete = `{"status": "complete", "verdict": "one of the verdicts above", "findings": "your whole report", "summary": "your conclusion, in a sentence"}`
	}
	if p.Tools {
		b.WriteString("As your last action, call the tool declare_complete with " + with + ", " +
			"or declare_blocked if only the operator can unblock you. If you have failed, or lack those tools, write")
	} else {
		b.WriteString("As your last action, write")
	}
	fmt.Fprintf(b, ` one of these JSON objects to %s (the path is also in $RALPH_RESULT_FILE):

- %s
- {"status": "failed", "error": "what stopped you"}
- {"status": "blocked", "error": "your question"}, if only the operator can unblock you
`, p.ResultFile, complete)
}
