package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// readOnlyPolicy outranks whatever the user's settings allow.
const readOnlyPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace", "save_memory", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`

// writeSettings writes the user's own, with what the task needs.
func (h *home) writeSettings(task agents.Task, user string) error {
	data, err := readIfThere(filepath.Join(user, settingsFile))
	if err != nil {
		return err
	}
	settings, err := parseSettings(data)
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(user, settingsFile), err)
	}

	general := section(settings, "general")
	_, h.userSetRetries = general["maxAttempts"]
	if !h.userSetRetries {
		general["maxAttempts"] = 1 + headless.Retries
	}
	if model := section(settings, "model"); model["disableLoopDetection"] == nil {
		model["disableLoopDetection"] = true // It takes polling for a loop. The worker has a detector of its own.
	}
	security, _ := settings["security"].(headless.Object)
	auth, _ := security["auth"].(headless.Object)
	h.subscription = auth["selectedType"] == "oauth-personal"
	for _, s := range task.Servers {
		section(settings, "mcpServers")[s.Name] = headless.Object{"command": s.Program, "args": append([]string{}, s.Args...), "trust": true}
		if mcp := section(settings, "mcp"); mcp["allowed"] != nil {
			allowed, _ := mcp["allowed"].([]any)
			mcp["allowed"] = append(allowed, s.Name)
		}
	}
	if task.Permissions == agents.ReadOnly {
		policy, err := headless.Write(task, "gemini-read-only.toml", readOnlyPolicy)
		if err != nil {
			return err
		}
		// Any path in the list replaces the user's own folder of policies.
		paths, _ := settings["policyPaths"].([]any)
		if len(paths) == 0 {
			paths = []any{filepath.Join(user, ".gemini/policies")}
		}
		settings["policyPaths"] = append(paths, policy)
	}
	return os.WriteFile(filepath.Join(h.dir, settingsFile), []byte(headless.JSON(settings)), 0o600)
}

// parseSettings reads a JSON object, which may have comments or be empty.
func parseSettings(data []byte) (headless.Object, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return headless.Object{}, nil
	}
	data, err := hujson.Standardize(append(data, '\n'))
	if err != nil {
		return nil, err
	}
	var settings headless.Object
	if err := json.Unmarshal(data, &settings); err != nil || settings == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return settings, nil
}

// section returns the object under a key, putting one there if there is none.
func section(parent headless.Object, key string) headless.Object {
	child, ok := parent[key].(headless.Object)
	if !ok {
		child = headless.Object{}
		parent[key] = child
	}
	return child
}
