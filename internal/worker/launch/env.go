package launch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// withinVariable lists the factories whose attempts a process runs inside.
const withinVariable = "RALPH_WITHIN"

// notInherited would mislead a step: they speak of an attempt, or an agent's
// session, that the factory was itself started from.
var notInherited = []string{
	"RALPH_ATTACHMENTS", "RALPH_DIAGNOSTICS_FILE", "RALPH_ITERATION", "RALPH_PERMISSIONS", "RALPH_PROMPT_FILE",
	"RALPH_QA_URL", "RALPH_TASK", "RALPH_TOKEN", "RALPH_WORKER_MANIFEST",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT",
	"AI_AGENT", "CLAUDE_PID", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_EXECPATH",
	"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_SESSION_ATTENDED",
	"CODEX_CI", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID",
	"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH",
	"OPENCODE", "OPENCODE_PID",
}

// The variables that carry a job's inputs and its project's facts begin with these.
var inputPrefix, projectPrefix = workflows.InputVariable(""), workflows.ProjectVariable("")

// ownVariables is about how many the factory adds.
const ownVariables = 10

// environment maps names to values.
type environment map[string]string

func parseEnvironment(entries []string) environment {
	env := make(environment, len(entries))
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func (e environment) lookup(name string) (string, bool) {
	value, ok := e[name]
	return value, ok
}

func (e environment) list() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// Inside reports whether this process, whose environment is env, belongs to an attempt of the host's factory.
func (h *Host) Inside(env []string) bool {
	return slices.Contains(strings.Fields(parseEnvironment(env)[withinVariable]), h.factoryTag()) || h.group().HasThisProcess()
}

func (h *Host) factoryTag() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.Factory))) }

// environment lays the workflow's, the agent's and the step's variables over
// the worker's own, and the factory's over those.
func (h *Host) environment(job *protocol.Job) (environment, error) {
	own := parseEnvironment(h.Env)
	env := make(environment, len(own)+ownVariables)
	for name, value := range own {
		misleads := slices.Contains(notInherited, name) || job.Place != nil && slices.Contains(git.Locators, name) ||
			strings.HasPrefix(name, inputPrefix) || strings.HasPrefix(name, projectPrefix)
		if !misleads {
			env[name] = value
		}
	}

	declared := declaredEnvironment(job)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		value, err := envref.Expand(declared[name], own.lookup)
		if err != nil {
			return nil, fmt.Errorf("env.%s: %w", name, err)
		}
		env[name] = value
	}
	delete(env, "PWD") // Each process is told its own folder.

	for name, input := range job.Inputs {
		env[workflows.InputVariable(name)] = input.Value
	}
	for field, value := range job.Project {
		env[workflows.ProjectVariable(field)] = value
	}
	maps.Copy(env, environment{
		"RALPH_PIPELINE": job.ID.Pipeline,
		"RALPH_STEP":     job.ID.Step,
		"RALPH_UNIT":     "",
		"RALPH_ATTEMPT":  strconv.Itoa(job.Try),
		"RALPH_MODE":     string(beads.Work),
		withinVariable:   strings.TrimSpace(own[withinVariable] + " " + h.factoryTag()),
	})
	if job.Mode == beads.Split {
		env["RALPH_MODE"] = string(beads.Split)
	}
	if job.Unit != nil {
		env["RALPH_UNIT"] = job.Unit.ID
	}
	if job.Task != nil {
		env["RALPH_TASK"] = job.Task.ID
	}
	if job.Iteration > 0 {
		env["RALPH_ITERATION"] = strconv.Itoa(job.Iteration)
	}
	return env, nil
}

// declaredEnvironment returns the variables that the workflow, the agent and the step name, unexpanded.
func declaredEnvironment(job *protocol.Job) environment {
	declared := environment{}
	maps.Copy(declared, job.Env)
	if job.Agent != nil {
		maps.Copy(declared, job.Agent.Env)
	}
	maps.Copy(declared, job.Step.Env)
	return declared
}

// Getenv reads the environment that steps start from.
func (h *Host) Getenv(name string) string {
	for _, entry := range slices.Backward(h.Env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}
