// Package step makes the loop an agent for a workflow's steps.
package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/escalation"
)

const (
	// maxIterations is how often one attempt is verified before the ladder takes over.
	maxIterations = 10
	// maxAttachmentBytes is for all together. No provider takes more in one request.
	maxAttachmentBytes = 32 << 20
	// limitWait outlasts a limit by the minute. The ladder could wait longer, but the conversation would be lost.
	limitWait = 3 * time.Minute
)

// Agent runs the loop in the worker's own process, and its commands and MCP
// servers through the task's Launcher.
type Agent struct {
	// Model is "provider/model".
	Model string
	// BaseURL, if set, replaces the provider's address.
	BaseURL string
	// ContextTokens is the model's window, and MaxOutputTokens caps one reply. Zero takes the loop's defaults.
	ContextTokens, MaxOutputTokens int
	// Servers are the user's MCP servers. Each of their tools is named SERVER_TOOL.
	Servers []agents.Server
	// Open makes the model, as models.Open does. It is a field so that only the
	// final program links the providers' SDKs.
	Open func(loop.Endpoint) (loop.Model, error)
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	takes := map[agents.Media]agents.Delivery{agents.File: agents.ByPath}
	provider, _, _ := strings.Cut(a.Model, "/")
	if provider != "deepseek" {
		takes[agents.Image] = agents.Inline
	}
	if slices.Contains([]string{"anthropic", "google", "openai", "openai-responses"}, provider) {
		takes[agents.PDF] = agents.Inline
	}
	return agents.Profile{System: true, Servers: true, Restricts: true, CapsTurns: true, Tokens: true, Attachments: takes}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	if a.Open == nil {
		return agents.Outcome{}, errors.New("this program has no model providers for the loop agent")
	}
	model, err := a.Open(loop.Endpoint{Model: a.Model, BaseURL: a.BaseURL, Getenv: task.Getenv, MaxOutputTokens: a.MaxOutputTokens})
	if failure := providerFailure(err); failure != nil {
		return agents.Outcome{Failure: failure}, nil
	} else if err != nil {
		return agents.Outcome{}, err
	}
	files, err := attachments(task.Attachments)
	if err != nil {
		return agents.Outcome{}, err
	}

	running := newProcesses(ctx, task.Launcher)
	defer running.end()
	tools, err := a.tools(ctx, task, running)
	if ctx.Err() != nil {
		return outcome(loop.Result{Stop: loop.Cancelled}, nil), nil
	} else if err != nil {
		return agents.Outcome{}, err
	}

	check := &checker{verify: task.Verify}
	agent := loop.Agent{
		Model: model, Instructions: instructions(task), Tools: tools, Workspace: workspace(task), Verify: check.judge,
		// Only the model ends an iteration: the evidence may pass while the work is half done.
		MaxSteps: math.MaxInt,
		Limits:   loop.Limits{Iterations: maxIterations, Turns: task.MaxTurns},
		Context:  loop.Context{MaxTokens: a.requestTokens()},
		Retry:    loop.Retry{LimitWait: limitWait},
	}
	report := &reporter{task: task, model: a.Model}
	var last loop.Event
	for last, err = range agent.Stream(ctx, task.Prompt, files...) {
		check.observe(last)
		report.event(last)
	}
	return outcome(last.Result, err), nil
}

// requestTokens returns what the model's window leaves for a request beside the reply, or 0 if the window is not known.
func (a Agent) requestTokens() int {
	if a.ContextTokens == 0 {
		return 0
	}
	return max(1, a.ContextTokens-cmp.Or(a.MaxOutputTokens, a.ContextTokens/4))
}

func (a Agent) tools(ctx context.Context, task agents.Task, running *processes) (tools []loop.Tool, err error) {
	if task.Permissions != agents.ReadOnly {
		tools = append(tools, shellTool(running))
	}
	for i, server := range slices.Concat(task.Servers, a.Servers) {
		prefix := server.Name + "_"
		if i < len(task.Servers) {
			prefix = "" // The prompt calls these by their own names.
		}
		offered, err := serverTools(ctx, running, server, prefix)
		if err != nil {
			return nil, fmt.Errorf("the MCP server %s: %w", server.Name, err)
		}
		tools = append(tools, offered...)
	}
	return tools, nil
}

func workspace(task agents.Task) *loop.Workspace {
	w := &loop.Workspace{Dir: task.Dir, Writable: task.Writable, Also: []string{task.Scratch}, ReadOnly: task.Permissions == agents.ReadOnly, Guard: task.Guard}
	// In a sandbox, only its commands see the other files as it may.
	if task.Permissions == agents.Full && task.Guard == nil {
		w.Also = []string{"/"}
	}
	return w
}

func instructions(task agents.Task) string {
	text := "You are a software engineer who works unattended, through tools, in the folder " + task.Dir + ". " +
		"Nobody will answer a question in your reply. Look at what is there before you rely on it, and keep to the task. " +
		"When you have finished, reply with a short account and no tool call. " +
		"Your work is then checked, and you are told if it falls short."
	if task.Permissions == agents.ReadOnly {
		text += " You can read files, but not change them or run commands."
	} else if len(task.Writable) > 0 {
		text += " Change files only in these folders: " + strings.Join(task.Writable, ", ") + "."
	}
	return strings.TrimSpace(text + "\n\n" + task.System)
}

func attachments(all []agents.Attachment) (files []loop.File, err error) {
	var size int64
	for _, attachment := range all {
		path := string(attachment)
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
		if size > maxAttachmentBytes {
			return nil, fmt.Errorf("with %s the attachments are larger than %d MiB", filepath.Base(path), maxAttachmentBytes>>20)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, loop.File{Name: filepath.Base(path), MIMEType: attachment.MIMEType(), Data: data})
	}
	return files, nil
}

// outcome leaves it to the evidence unless the loop failed or was cut short.
func outcome(result loop.Result, err error) agents.Outcome {
	o := agents.Outcome{Message: result.Text, Failure: providerFailure(err)}
	switch {
	case o.Failure != nil, errors.Is(err, errNoProgress):
	case err != nil && len(result.Iterations) == 0:
		o.Failure = &agents.Failure{Type: escalation.Setup, Message: err.Error()}
	case err != nil:
		o.Failure = &agents.Failure{Type: escalation.Error, Message: err.Error()}
	case result.Stop == loop.Cancelled:
		o.Failure = &agents.Failure{Type: escalation.Error, Message: "the loop was stopped"}
	case result.Stop == loop.TurnLimit && !result.Iterations[len(result.Iterations)-1].Finished:
		o.Failure = &agents.Failure{Type: escalation.ToolLoop, Message: "the agent ran out of turns"}
	}
	return o
}

func providerFailure(err error) *agents.Failure {
	if e, ok := errors.AsType[*loop.Error](err); ok {
		return &agents.Failure{Type: e.Type, Message: e.Message, Reset: e.Reset}
	}
	return nil
}
