package acp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
)

// answer deals with the agent's requests. Except for asking permission, each needs a capability that was not offered.
func (t *turn) answer(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	for _, kind := range t.decide(request.ToolCall) {
		if i := slices.IndexFunc(request.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)}, nil
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

// decide returns the kinds of option to choose, best first. An agent may save
// an answer for "always" in the user's settings, so that is a last resort.
func (t *turn) decide(u sdk.ToolCallUpdate) []sdk.PermissionOptionKind {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.cancelled:
		return nil
	default:
	}
	c := t.track(u)
	t.announce(c, c.shown())
	why := t.objection(c)
	if why == "" {
		return []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways}
	}
	t.report.Denied(c.tool(), why)
	t.finish(c, "denied: "+why, true)
	return []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
}

var reading = []sdk.ToolKind{sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink, sdk.ToolKindFetch}

// objection returns why the task's permissions do not cover a call, or "".
func (t *turn) objection(c *call) string {
	switch p := t.task.Permissions; {
	case p == agents.Full, slices.Contains(reading, c.kind), slices.ContainsFunc(t.task.Servers, c.isOf):
		return ""
	case p == agents.ReadOnly:
		return "the agent is read-only"
	case c.writes():
		if path := t.outside(c, t.task.Dir, t.task.Scratch); path != "" {
			return path + " is outside the workspace"
		}
	}
	return ""
}

func (c *call) writes() bool {
	return c.kind == sdk.ToolKindEdit || c.kind == sdk.ToolKindDelete || c.kind == sdk.ToolKindMove
}

// isOf reports a tool of an MCP server. The protocol does not say, so this goes by how agents name such tools.
func (c *call) isOf(server agents.Server) bool {
	name := regexp.QuoteMeta(server.Name)
	pattern := regexp.MustCompile(`^(?:Tool: )?(?:mcp[_.]+)?` + name + `[_./]\w+$|^\w+ \(` + name + ` MCP Server\)$`)
	return !c.writes() && c.kind != sdk.ToolKindExecute && (pattern.MatchString(c.name) || pattern.MatchString(c.title))
}

// paths returns the files that a call is known to touch.
func (c *call) paths() (paths []string) {
	for _, location := range c.locations {
		paths = append(paths, location.Path)
	}
	for _, part := range c.content {
		if part.Diff != nil {
			paths = append(paths, part.Diff.Path)
		}
	}
	return paths
}

// outside returns a path of the call's that is in none of the folders, or "".
func (t *turn) outside(c *call, folders ...string) string {
	for _, path := range c.paths() {
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.task.Dir, path)
		}
		contains := func(folder string) bool { return strings.HasPrefix(resolve(path)+"/", resolve(folder)+"/") }
		if !slices.ContainsFunc(folders, contains) {
			return path
		}
	}
	return ""
}

func (t *turn) inScratch(c *call) bool {
	return len(c.paths()) > 0 && t.outside(c, t.task.Scratch) == ""
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return resolved
}
