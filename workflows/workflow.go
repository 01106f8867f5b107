// Package workflows reads workflow and configuration files, and gives either a
// validated graph of steps or every problem found, each with its position.
//
// The JSON form of a [Workflow] is stored in the journal, so its field tags
// are part of the stored format.
package workflows

import (
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// Workflow is a validated workflow with its configuration, defaults and inputs
// applied. It needs no file to be run.
type Workflow struct {
	Name   string           `json:"name"`
	Inputs map[string]Input `json:"inputs,omitempty"`
	// Agents holds every agent that a step could be given to, used or not.
	Agents map[string]Agent  `json:"agents,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	// Steps are in the file's order. Their Needs form no cycle.
	Steps []Step `json:"steps"`
}

// Input is the value of one declared input.
type Input struct {
	Value string `json:"value"`
	// Given is false when Value is the workflow's default.
	Given bool `json:"given,omitempty"`
}

// InputVariable returns the name of the environment variable that carries the
// named input to a step's process.
func InputVariable(input string) string {
	return "RALPH_INPUT_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
}

// Agent says how to launch a named agent.
type Agent struct {
	// Use names the adapter, such as "claude" or "command".
	Use string `json:"use"`
	// Command is the shell script of a command agent.
	Command string `json:"command,omitempty"`
	Model   string `json:"model,omitempty"`
	// Bin replaces a CLI's usual executable, and Args add to its arguments.
	Bin  string            `json:"bin,omitempty"`
	Args []string          `json:"args,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Slots caps how many attempts the agent makes at once. Zero is no cap.
	Slots int `json:"slots,omitempty"`
}

// Step is one node of a workflow. Exactly one of Run, Agent and Approve is set.
type Step struct {
	ID string `json:"id"`
	// Needs is complete: it names the step above where the file left that implied.
	Needs []string `json:"needs,omitempty"`

	Run     string `json:"run,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
	Approve string `json:"approve,omitempty"`

	// When is a shell test. The step is skipped unless it exits 0.
	When string `json:"when,omitempty"`
	// Advisory lets the pipeline go on past the step's final failure.
	Advisory bool              `json:"advisory,omitempty"`
	Env      map[string]string `json:"env,omitempty"`

	// Produces and Verify are the evidence: paths or globs, and shell scripts.
	Produces []string `json:"produces,omitempty"`
	Verify   []string `json:"verify,omitempty"`

	Ladder escalation.Policy `json:"ladder"`
	// Timeout bounds a whole attempt, its evidence included.
	Timeout time.Duration `json:"timeout"`
	// IdleTimeout bounds a silence. Zero is no bound.
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`
}
