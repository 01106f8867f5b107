// Package workflows reads workflow and configuration files, and gives either a
// validated graph of steps or every problem found, each with its position.
//
// The JSON form of a [Workflow] is stored in the journal, so its field tags
// are part of the stored format.
package workflows

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Workflow is a validated workflow with its configuration, defaults and inputs
// applied. It needs no file to be run.
type Workflow struct {
	Name   string           `json:"name"`
	Inputs map[string]Input `json:"inputs,omitempty"`
	// Agents contains every agent that a step could be given to, used or not.
	Agents map[string]Agent  `json:"agents,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	// Budget caps what the pipeline spends. DailyUSD caps what all pipelines spend in 24 hours.
	Budget   Budget       `json:"budget,omitzero"`
	DailyUSD float64      `json:"daily_usd,omitempty"`
	Prices   meter.Prices `json:"prices,omitempty"`
	// Secrets names more variables whose values are masked.
	Secrets []string `json:"secrets,omitempty"`
	// Project contains the values of config.* fields.
	Project map[string]string `json:"project,omitempty"`

	// Workspace and Land are "" where the file leaves them open.
	Workspace Workspace `json:"workspace,omitempty"`
	Land      Land      `json:"land,omitempty"`
	// Follow has the pull request followed until it is merged or closed. It is set only with [LandPR].
	Follow bool `json:"follow,omitempty"`
	// ChecksMerge has a merge checked by the steps' own verify where there is no land_check.
	// It is set if the workflow is built in, or did not itself ask to be merged.
	ChecksMerge bool `json:"checks_merge,omitempty"`
	// Copy contains globs of files, and Setup shell scripts, that prepare a new worktree.
	Copy  []string `json:"copy,omitempty"`
	Setup []string `json:"setup,omitempty"`
	// Protect contains globs of what agents may not change. A glob that starts with !
	// lifts the globs before it.
	Protect []string `json:"protect,omitempty"`
	// Git is what the configuration says about worktrees and commits.
	Git Git `json:"git,omitzero"`
	// Checks contains globs that correct what proof takes for a test or a check's configuration. A glob that starts with ! is of what is none.
	Checks []string `json:"checks,omitempty"`
	// Sandbox confines setup and git's hooks. It is nil if they are not confined.
	Sandbox *Sandbox `json:"sandbox,omitempty"`
	// Landing is the step that follows all others where there is something to
	// land. Its Verify is land_check, and its Agent resolves conflicts.
	Landing Step `json:"landing,omitzero"`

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
	// Command is the shell script of a command agent, or the script that starts an acp agent.
	Command string `json:"command,omitempty"`
	Model   string `json:"model,omitempty"`
	// Mode is "interactive" for claude's terminal interface, or else "headless" or "".
	Mode string `json:"mode,omitempty"`
	// BaseURL and MCPServers apply only to a loop agent.
	BaseURL    string      `json:"base_url,omitempty"`
	MCPServers []MCPServer `json:"mcp_servers,omitempty"`
	// ContextTokens is the window of a loop agent's model, and MaxOutputTokens caps one reply. Zero is the default.
	ContextTokens   int `json:"context_tokens,omitempty"`
	MaxOutputTokens int `json:"max_output_tokens,omitempty"`
	// Bin replaces a CLI's usual executable, and Args add to its arguments.
	Bin  string            `json:"bin,omitempty"`
	Args []string          `json:"args,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Slots caps how many attempts the agent makes at once. Zero is no cap.
	Slots int `json:"slots,omitempty"`
	// Fallback names the agents that take over while this one cannot work.
	Fallback []string `json:"fallback,omitempty"`
	// Stronger names the agent that gets a round of its own when this one's round has failed, or is "".
	Stronger string `json:"stronger,omitempty"`
	// A step's own Permissions and MaxTurns come before these.
	Permissions string `json:"permissions,omitempty"`
	MaxTurns    int    `json:"max_turns,omitempty"`
}

// MCPServer is a server of tools that speaks on its standard input and output.
type MCPServer struct {
	Name string `json:"name"`
	// Command is shell text, and Args are words to add to it.
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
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

	// Attachments are paths of files that go with the prompt.
	Attachments []string `json:"attachments,omitempty"`
	// Permissions is "read-only", "edit" or "full", or "" for the agent's permissions.
	Permissions string `json:"permissions,omitempty"`
	MaxTurns    int    `json:"max_turns,omitempty"`
	// Iterations is how often one attempt may start the agent afresh. Zero is no loop.
	Iterations int `json:"iterations,omitempty"`
	// MustSignal has the loop go on until the agent also signals completion.
	MustSignal bool `json:"must_signal,omitempty"`
	// Plan is a file that has the loop go on while it, or a plan that it names, has open boxes.
	Plan string `json:"plan,omitempty"`
	// TaskList is a file that must be a valid list with an open task.
	TaskList string `json:"task_list,omitempty"`
	// Phase is one of [Phases] or "", and Without names layers left out of the prompt.
	Phase   string   `json:"phase,omitempty"`
	Without []string `json:"without,omitempty"`
	// Protect is applied after the workflow's Protect.
	Protect []string `json:"protect,omitempty"`
	QA      *QA      `json:"qa,omitempty"`
	// Sandbox confines the step's agent and its checks. It is nil if they are not confined.
	Sandbox *Sandbox `json:"sandbox,omitempty"`

	// Units are listed, or read from a file when the step starts.
	Units     []Unit `json:"units,omitempty"`
	UnitsFrom string `json:"units_from,omitempty"`
	// RunsOn contains the labels that its worker must have, on a cluster.
	RunsOn []string `json:"runs_on,omitempty"`
	// Isolated reports that it can run beside another step, and so needs a worktree of its own.
	Isolated bool `json:"isolated,omitempty"`

	// When is a shell test. The step is skipped unless it exits 0.
	When string `json:"when,omitempty"`
	// Advisory lets the pipeline go on past the step's final failure.
	Advisory bool              `json:"advisory,omitempty"`
	Env      map[string]string `json:"env,omitempty"`

	// Produces and Verify are the evidence: paths or globs, and shell scripts.
	Produces []string `json:"produces,omitempty"`
	Verify   []string `json:"verify,omitempty"`
	// Schemas contains JSON Schemas, by entry of Produces.
	Schemas  map[string]json.RawMessage `json:"schemas,omitempty"`
	Gate     *Gate                      `json:"gate,omitempty"`
	OnReject *Rework                    `json:"on_reject,omitempty"`
	// Proof is "" where the files leave it open. It applies only to an agent step with Verify, in a worktree.
	Proof ProofMode `json:"proof,omitempty"`

	Ladder escalation.Policy `json:"ladder"`
	Budget Budget            `json:"budget,omitzero"`
	// Timeout bounds an attempt, or one iteration of an attempt, its evidence included.
	Timeout time.Duration `json:"timeout"`
	// IdleTimeout bounds a silence. Zero is no bound.
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`
}

// Chain returns the agent so named and then its fallbacks and their fallbacks, each once.
func (w *Workflow) Chain(agent string) []string {
	if agent == "" {
		return nil
	}
	chain := []string{agent}
	for i := 0; i < len(chain); i++ {
		for _, next := range w.Agents[chain[i]].Fallback {
			if _, known := w.Agents[next]; known && !slices.Contains(chain, next) {
				chain = append(chain, next)
			}
		}
	}
	return chain
}

// Roster returns every agent that may come to work on a step of that agent:
// its [Workflow.Chain], and then the chain of each stronger agent in turn.
func (w *Workflow) Roster(agent string) (roster []string) {
	for _, first := range promotions(w.Agents, agent) {
		for _, name := range w.Chain(first) {
			if !slices.Contains(roster, name) {
				roster = append(roster, name)
			}
		}
	}
	return roster
}

// Account returns a key that is equal for agents which a provider's limit holds
// back together: agents that are launched alike, whatever their names.
func (a Agent) Account() string {
	a.Slots, a.Fallback, a.Permissions, a.MaxTurns = 0, nil, "", 0
	a.Stronger, a.ContextTokens, a.MaxOutputTokens = "", 0, 0
	launch, _ := json.Marshal(a) // It contains nothing that cannot be encoded.
	sum := sha256.Sum256(launch)
	return a.Use + "-" + hex.EncodeToString(sum[:6])
}
