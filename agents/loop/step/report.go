package step

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// maxLogged bounds a tool's arguments and output in the log.
	maxLogged = 2000
	// heartbeat is how long a reply may stream with nothing in the log.
	heartbeat = 5 * time.Second
)

// reporter turns the loop's events into the task's events, and into its log.
type reporter struct {
	task   agents.Task
	model  string
	logged time.Time
}

func (r *reporter) event(e loop.Event) {
	switch e.Kind {
	case loop.IterationStarted:
		r.log(fmt.Sprintf("== iteration %d", e.Iteration.Number))
	case loop.Delta:
		if time.Since(r.logged) >= heartbeat {
			r.log("(the model is replying)")
		}
	case loop.Thought:
		r.log(text.Indent(strings.TrimSpace(e.Text), "~ "))
		r.task.Emit(agents.Event{Kind: agents.Thinking, Text: e.Text})
	case loop.Said:
		r.log(e.Text)
		r.task.Emit(agents.Event{Kind: agents.Text, Text: e.Text})
	case loop.Used:
		e.Usage.CostUSD, e.Usage.Partial = nil, false // The worker knows the user's own prices.
		r.task.Emit(agents.Event{Kind: agents.Usage, Usage: e.Usage, Model: r.model})
	case loop.ToolCalled:
		r.log("> " + e.Call.Tool + " " + abridge(e.Call.Args))
		r.task.Emit(agents.Event{Kind: agents.ToolCall, Call: e.Call.ID, Tool: e.Call.Tool, Text: e.Call.Args})
	case loop.ToolReturned:
		r.logOutput(e.Output)
		r.task.Emit(agents.Event{Kind: agents.ToolResult, Call: e.Call.ID, Text: e.Output.Text, Failed: e.Output.Failed})
	case loop.Retrying:
		r.log("! " + e.Text)
		r.task.Emit(agents.Event{Kind: agents.Error, Text: e.Text})
	case loop.Summarised:
		r.log(fmt.Sprintf("== summarised, from about %d tokens to %d", e.Summary.TokensBefore, e.Summary.TokensAfter))
	case loop.IterationEnded:
		if reason := e.Iteration.Verdict.Reason; reason != "" {
			headline, _, _ := strings.Cut(reason, "\n")
			r.log("== not done: " + abridge(headline))
		}
	}
}

// logOutput leaves out what a command printed, which the Launcher has logged.
func (r *reporter) logOutput(o loop.Output) {
	shown := o.Text
	if o.Tool == shellName {
		if !o.Failed {
			return
		}
		shown = shown[strings.LastIndexByte(shown, '\n')+1:]
	}
	r.log(text.Indent(strings.TrimRight(abridge(shown), "\n"), "  "))
}

// abridge cuts between words, since the worker cannot mask half a secret.
func abridge(s string) string {
	if len(s) <= maxLogged {
		return s
	}
	return s[:strings.LastIndexAny(s[:maxLogged], " \t\n\"'\\")+1] + "…"
}

func (r *reporter) log(lines string) {
	r.logged = time.Now()
	_, _ = io.WriteString(r.task.Log, strings.TrimRight(lines, "\n")+"\n") // A log that cannot be written fails nothing.
}
