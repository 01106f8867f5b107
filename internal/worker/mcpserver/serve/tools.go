// Package serve is an attempt's MCP server, and the relay that keeps it alive.
package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
)

const (
	minChunks, maxChunks = 2, 8
	maxResultFile        = 1 << 20
)

// Tools serves the tools until the client hangs up. Each call replaces the
// result file in dir, so the server holds nothing that a restart could lose.
func Tools(ctx context.Context, client mcp.Transport, dir, version string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: mcpserver.Name, Title: "RALPH Factory", Version: version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	addTool[completion](server, dir, "declare_complete", completeDescription, []string{"summary"}, fields{
		"summary":        words("What you did, in a few sentences, with anything that the next step needs to know. Later steps receive this as your output."),
		"changed_checks": words("Only if the task made you change, skip or remove an existing test or check: which, and why the task calls for that. The operator reads this."),
		"verdict":        words("Only for a review: one of the verdict words that your task lists, such as PASS or FAIL, and nothing else."),
		"findings":       words("Only for a review: what you found, in Markdown. Whoever reworks the change reads this and not your conversation, so give each problem with its file and what would fix it."),
	})
	addTool[question](server, dir, "declare_blocked", blockedDescription, []string{"question"}, fields{
		"question": words("What you need to know or to be given. The operator has not seen this conversation: say what you tried, and the options if there are any."),
	})
	addTool[split](server, dir, "submit_chunks", chunksDescription, []string{"chunks"}, fields{
		"chunks": {Type: "array", Items: words("The instructions for one part of the work."),
			Description: fmt.Sprintf("Between %d and %d parts, in the order in which they are to be done.", minChunks, maxChunks)},
	})
	return server.Run(ctx, client)
}

const (
	completeDescription = "Report that you have finished the task. Call this once, after all the work is done and checked, and then end your turn. " +
		"Saying in a message that you are done does not count. The factory goes on to check the result, so calling this early only fails the attempt. " +
		"For a review, also give your verdict and findings: a review that finds faults is still complete."
	blockedDescription = "Report that you cannot go on without an answer from the operator, such as a missing credential or a choice between requirements that conflict. " +
		"This stops the pipeline until a person replies, which may take hours, so settle yourself whatever you reasonably can. " +
		"No answer comes back in this conversation: end your turn after the call, and the task will be started again with the answer."
	chunksDescription = "Break the task into smaller parts. Use this only when your prompt asks you to split the task, and do none of the work yourself. " +
		"The parts are done one after another, each by an agent with a fresh context that sees the workspace and nothing of this conversation. " +
		"Make each part clear by itself and much smaller than the whole, and together let them cover all that remains. End your turn after the call."
)

// fields are written out because inferred schemas give lists a second type,
// null, which some providers refuse.
type fields = map[string]*jsonschema.Schema

func words(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

// arguments are those of one tool. An error goes back to the model.
type arguments interface {
	result() (result, error)
}

func addTool[A arguments](server *mcp.Server, dir, name, description string, required []string, properties fields) {
	tool := &mcp.Tool{
		Name:        name,
		Description: description,
		InputSchema: &jsonschema.Schema{Type: "object", Required: required, Properties: properties},
		// The tools only report to the factory, and change nothing of the user's.
		// Agents in a read-only mode go by these hints.
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, args A) (*mcp.CallToolResult, any, error) {
		r, err := args.result()
		if err == nil {
			err = r.write(dir)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("nothing was recorded: %w", err)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Recorded. End your turn now."}}}, nil, nil
	})
}

type completion struct {
	Summary       string `json:"summary"`
	Verdict       string `json:"verdict"`
	Findings      string `json:"findings"`
	ChangedChecks string `json:"changed_checks"`
}

func (c completion) result() (result, error) {
	if blank(c.Summary) && blank(c.Verdict) {
		return result{}, errors.New("the summary is empty; say what you did")
	}
	return result{Status: "complete", Summary: c.Summary, Verdict: strings.TrimSpace(c.Verdict), Findings: c.Findings, ChangedChecks: c.ChangedChecks}, nil
}

type question struct {
	Question string `json:"question"`
}

func (q question) result() (result, error) {
	if blank(q.Question) {
		return result{}, errors.New("the question is empty; say what you need from the operator")
	}
	return result{Status: "blocked", Error: q.Question}, nil
}

type split struct {
	Chunks []string `json:"chunks"`
}

func (s split) result() (result, error) {
	if n := len(s.Chunks); n < minChunks || n > maxChunks {
		return result{}, fmt.Errorf("give between %d and %d chunks, not %d", minChunks, maxChunks, n)
	}
	if i := slices.IndexFunc(s.Chunks, blank); i >= 0 {
		return result{}, fmt.Errorf("chunk %d is empty", i+1)
	}
	return result{Status: "complete", Chunks: s.Chunks}, nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// result is the content of a result file.
type result struct {
	Status        string   `json:"status"`
	Summary       string   `json:"summary,omitempty"`
	Verdict       string   `json:"verdict,omitempty"`
	Findings      string   `json:"findings,omitempty"`
	ChangedChecks string   `json:"changed_checks,omitempty"`
	Error         string   `json:"error,omitempty"`
	Chunks        []string `json:"chunks,omitempty"`
}

func (r result) write(dir string) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err
	}
	if data.Len() > maxResultFile {
		return fmt.Errorf("that is %d bytes, and the limit is %d; call again with less text", data.Len(), maxResultFile)
	}
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("the attempt is over: %w", err)
	}
	return store.WriteFile(filepath.Join(dir, "result.json"), data.Bytes())
}
