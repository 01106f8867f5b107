package workflows

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// load writes w.yaml and config.yaml into a fresh working folder, and loads them.
func load(t *testing.T, workflow, config string, inputs map[string]string) (*Workflow, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"w.yaml": workflow, "config.yaml": config} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := Load([]string{"w.yaml"}, Options{ConfigFile: "config.yaml", Inputs: inputs})
	if err != nil {
		return nil, err
	}
	return loaded[0], nil
}

const sample = `x-quick: &quick {timeout: 5s, advisory: yes}
inputs:
  goal: {required: true}
  dry-run: {default: false}
agents:
  tester: {use: command, command: ./qa.sh, slots: 2}
defaults: {attempts: 5, on_failure: {timeout: escalate}}
env: {TOKEN: "${SECRET}"}
steps:
  - id: 4.2
    agent: builder
    prompt: Do {{inputs.goal}} with {{.Go}}
    produces: out.txt
    verify: [make, make test]
  - id: 4.10
    <<: *quick
    run: true
    on_failure: {interrupted: escalate}
  - id: côté
    needs: []
    run: sleep 1
    idle_timeout: 2s
  - id: ship
    needs: [4.10, côté]
    approve: Ship {{steps.4.2.output}}?
`

const sampleConfig = `agents:
  builder: {use: claude, model: sonnet}
  tester: {use: claude}
defaults: {attempts: 2, backoff: 3s}
`

func TestLoad(t *testing.T) {
	got, err := load(t, sample, sampleConfig, map[string]string{"goal": "it"})
	if err != nil {
		t.Fatal(err)
	}
	ladder := escalation.Policy{Attempts: 5, Backoff: 3 * time.Second, MaxWait: 12 * time.Hour, Overrides: map[escalation.Type]escalation.Response{"timeout": "escalate"}}
	stricter := ladder
	stricter.Overrides = map[escalation.Type]escalation.Response{"timeout": "escalate", "interrupted": "escalate"}
	want := &Workflow{
		Name:    "w",
		Inputs:  map[string]Input{"goal": {Value: "it", Given: true}, "dry-run": {Value: "false"}},
		Agents:  builtInAgents(),
		Env:     map[string]string{"TOKEN": "${SECRET}"},
		Protect: defaultProtect,
		Landing: Step{ID: LandingID, Agent: "builder", Ladder: ladder, Timeout: time.Hour, IdleTimeout: 10 * time.Minute},
		Steps: []Step{
			{
				ID: "4.2", Agent: "builder", Prompt: "Do {{inputs.goal}} with {{.Go}}",
				Produces: []string{"out.txt"}, Verify: []string{"make", "make test"},
				Ladder: ladder, Timeout: time.Hour, IdleTimeout: 10 * time.Minute, Isolated: true,
			},
			{ID: "4.10", Needs: []string{"4.2"}, Run: "true", Advisory: true, Ladder: stricter, Timeout: 5 * time.Second},
			{ID: "côté", Run: "sleep 1", Ladder: ladder, Timeout: time.Hour, IdleTimeout: 2 * time.Second},
			{ID: "ship", Needs: []string{"4.10", "côté"}, Approve: "Ship {{steps.4.2.output}}?", Ladder: ladder, Timeout: time.Hour},
		},
	}
	want.Agents["builder"] = Agent{Use: "claude", Model: "sonnet"}
	want.Agents["tester"] = Agent{Use: "command", Command: "./qa.sh", Slots: 2}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	inputs := map[string]string{"goal": "it"}
	want, err := load(t, sample, sampleConfig, inputs)
	if err != nil {
		t.Fatal(err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, variant := range map[string]string{
		"byte-order mark":  "\uFEFF" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":           utf16,
		"document markers": "---\n" + sample + "---\n",
	} {
		got, err := load(t, variant, sampleConfig, inputs)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	const step = "steps:\n  - id: a\n    run: x\n"
	tests := []struct{ name, workflow, want string }{
		{"empty file", "", `1:1: the workflow has no "steps"`},
		{"no steps", "steps: []", `1:1: the list of steps is empty`},
		{"not a map", "- a", `1:1: a workflow must be a map of keys and values, not a list`},
		{"misspelled key", step + "    timeuot: 1s", `4:5: unknown key "timeuot" in a step; did you mean "timeout"?`},
		{"another tool's key", step + "    depends_on: b", `4:5: unknown key "depends_on" in a step; did you mean "needs"?`},
		{"duplicate key", step + "    run: y", `4:5: duplicate key "run"; the first is on line 3`},
		{"duplicate id", step + "  - {id: a, run: x, needs: []}", `4:10: duplicate step id "a"; the first is on line 2`},
		{"missing id", "steps:\n  - run: x", `2:5: the step needs an "id"`},
		{"slash in an id", "steps: {id: a/b, run: x}", `1:13: the id "a/b" must not hold /, { or }`},
		{"no kind", "steps:\n  - id: a", `2:5: the step needs one of "run", "agent" and "approve"`},
		{"two kinds", step + "    approve: ok?", `4:5: a step has exactly one of "run", "agent" and "approve"; this one has "run" and "approve"`},
		{"no prompt", "steps: {id: a, agent: claude}", `1:8: an agent step needs a "prompt"`},
		{"useless key", step + "    prompt: hi", `4:5: "prompt" does not apply to a run step`},
		{"unknown need", step + "  - {id: build, run: x}\n  - {id: c, run: x, needs: biuld}", `5:28: unknown step "biuld" in needs; did you mean "build"?`},
		{"unknown agent", "steps: {id: a, agent: claud, prompt: p}", `1:23: unknown agent "claud"; did you mean "claude"?`},
		{"implied cycle", step + "    needs: b\n  - {id: b, run: x}", `2:9: cycle: a needs b needs a (a step without "needs" follows the one above it)`},
		{"self cycle", step + "    needs: a", `2:9: cycle: a needs a`},
		{"duration without a unit", step + "    timeout: 30", `4:14: timeout needs a unit, as in 30s or 30m`},
		{"zero timeout", step + "    timeout: 0s", `4:14: timeout must be more than zero`},
		{"zero attempts", step + "    attempts: 0", `4:15: attempts must be a whole number of at least 1, not "0"`},
		{"not a boolean", step + "    advisory: maybe", `4:15: advisory must be true or false, not "maybe"`},
		{"blank evidence", step + "    verify:", `4:12: verify is empty`},
		{"unknown response", step + "    on_failure: {error: retyr}", `4:25: unknown response "retyr"; did you mean "retry"?`},
		{"missing input", "inputs:\n  goal: {required: true}\n" + step, `2:3: the input "goal" is required; give it with --set goal=VALUE`},
		{"clashing inputs", "inputs: {a-b: , a_b: }\n" + step, `1:17: the inputs "a-b" and "a_b" would both be $RALPH_INPUT_A_B`},
		{"template in a script", "inputs: {my-x: }\nsteps: {id: a, run: 'echo {{inputs.my-x}}'}", `2:21: {{inputs.my-x}} is not filled in run; use "$RALPH_INPUT_MY_X" in the shell script`},
		{"unknown input", "inputs: {goal: }\nsteps: {id: a, approve: '{{inputs.gaol}}'}", `2:25: {{inputs.gaol}}: unknown input "gaol"; did you mean "goal"?`},
		{"unknown field", step + "  - {id: b, approve: '{{steps.a.out}}'}", `4:22: {{steps.a.out}}: unknown field; did you mean {{steps.a.output}}?`},
		{"output of a parallel step", step + "  - {id: b, needs: [], approve: '{{steps.a.output}}'}", `4:33: {{steps.a.output}}: "a" may not have finished by then; add it to this step's needs`},
		{"agent without a command", "agents: {x: {use: command}}\n" + step, `1:10: the agent "x" needs "command": the shell script to run`},
		{"unknown fallback", "agents: {a: {use: claude, fallback: claud}}\n" + step, `1:37: unknown agent "claud"; did you mean "claude"?`},
		{"unknown permissions", "steps: {id: a, agent: claude, prompt: p, permissions: readonly}", `1:55: unknown permissions "readonly"; did you mean "read-only"?`},
		{"loop without a cap", "steps: {id: a, agent: claude, prompt: p, loop: {}}", `1:48: a loop needs "iterations"`},
		{"zero budget", "budget: {usd: 0}\n" + step, `1:15: budget.usd must be more than zero; leave it out for no cap`},
		{"decimal comma", "budget:\n  usd: 2,50\n" + step, `2:8: budget.usd must be an amount of dollars such as 25 or 0.5, not "2,50"`},
		{"grouped tokens", "budget:\n  tokens: 1.000\n" + step, `2:11: budget.tokens must be a count such as 500000, 500k or 2M, not "1.000"`},
		{"goto a step beside it", step + "  - {id: b, needs: [], approve: ok!, on_reject: {goto: a}}", `4:56: goto must name a step that this one needs, directly or not, and "a" is none`},
		{"on_reject with nothing to reject", step + "  - {id: b, run: x, on_reject: {goto: a}}", `4:21: on_reject needs a "gate" or an "approve" that can reject`},
		{"gate without a file", step + "    gate: {pass: OK}", `4:11: a gate needs "file"`},
		{"overlapping units", step + "    units: [{id: x, allowed_directories: src}, {id: y, allowed_directories: ./src/y/}]", `4:77: the directory "./src/y/" overlaps "src" of the unit x`},
		{"unit outside", step + "    units: {id: x, allowed_directories: a/../..}", `4:41: the directory "a/../.." leaves the workspace`},
		{"unit field without units", "steps: {id: a, approve: '{{unit.id}}'}", `1:25: {{unit.id}}: the step has no units`},
		{"unknown task field", "steps: {id: a, approve: '{{task.titel}}'}", `1:25: {{task.titel}}: unknown field "titel"; did you mean "title"?`},
		{"merge from a shared workspace", "workspace: shared\nland: merge\n" + step, `1:1: land: merge needs workspace: worktree`},
		{"copy from outside", "copy: ../.env\n" + step, `1:7: "../.env" must be a path within the project`},
		{"missing schema", step + "    produces: {path: a.json, schema: s.json}", `4:38: the schema cannot be used: open s.json: no such file or directory`},
		{"code fence", "```yaml\n" + step + "```", `1:1: this is a Markdown code fence; remove it and the one that closes it`},
		{"no-break space after a key", "steps:\n  - id:\u00a0a\n    run: x", `2:8: a no-break space follows this key; YAML needs a plain space`},
		{"no-break space above a blank line", "name:\u00a0a\n\n" + step, `1:6: a no-break space follows this key; YAML needs a plain space`},
		{"quoted count in a schema", step + `    produces: {path: a, schema: {minItems: "1"}}`, `4:33: the schema cannot be used: a count such as minItems must be a whole number, without quotes`},
		{"tab", "steps:\n  - id: a\n\trun: x", `3:1: a tab indents this line; YAML needs spaces`},
		{"unquoted colon", step + "    verify: echo a: b", `4:19: a value with ": " in it must be in quotes, or under "|"`},
		{"unquoted braces", "steps:\n  - id: a\n    approve: {{inputs.x}}", `3:14: a value that starts with {{ must be in quotes`},
		{"unquoted glob", step + "    produces: **/*.go", `4:15: a value that starts with this sign must be in quotes`},
		{"unquoted test", step + "    when: [ -f x ] && true", `4:11: a command that starts with [ must be in quotes`},
		{"question mark in braces", "steps:\n  - {id: a, approve: Ship it?}", `2:29: inside {…} or […], a value with this in it must be in quotes`},
		{"variable in braces", step + "    env: {A: ${HOME}}", `4:14: inside {…} or […], a value with this in it must be in quotes`},
		{"unquoted braces and text", "steps:\n  - id: a\n    approve: {{inputs.x}} ok?", `3:14: a value that starts with {{ must be in quotes`},
		{"curly quotes", step + "    verify: “make”", `4:13: these are curly quotes; use straight ones (" or ')`},
		{"negation read as a tag", step + "    verify: ! grep x y", `4:13: YAML would drop the leading !; put the value in quotes`},
		{"test read as a list", step + "    verify: [ -f x ]", `4:15: verify starts with "-f", which is no command; a shell test in [ ] must be in quotes`},
		{"two documents", step + "---\n" + step, `4:1: a second YAML document starts here; put each workflow in a file of its own`},
		{"another encoding", step + "# caf\xe9", `4:1: this line is not UTF-8 text; save the file as UTF-8`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := load(t, tt.workflow, "", nil)
			if want := "w.yaml:" + tt.want; err == nil || err.Error() != want {
				t.Errorf("got:  %v\nwant: %s", err, want)
			}
		})
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, err := load(t, "inputs: {goal: }\nsteps:\n  - {id: a, run: x, needs: z}\n  - {id: b, rnu: x}", "slot: 2", map[string]string{"gaol": "x"})
	want := Errors{
		{"config.yaml", 1, 1, `unknown key "slot" in the configuration; did you mean "slots"?`},
		{"w.yaml", 3, 28, `unknown step "z" in needs; did you mean "a"?`},
		{"w.yaml", 4, 13, `unknown key "rnu" in a step; did you mean "run"?`},
		{"", 0, 0, `no workflow declares the input "gaol"; did you mean "goal"?`},
	}
	got, _ := errors.AsType[Errors](err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAliasBombIsRefused(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("x-0: &a0 {A: b}\n")
	for i := range 20 {
		fmt.Fprintf(&bomb, "x-%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	_, err := load(t, bomb.String()+"env: *a20\nsteps: {id: a, run: x}", "", nil)
	if err == nil || !strings.Contains(err.Error(), "with its aliases expanded") {
		t.Errorf("got %v", err)
	}
}

func TestWorkflowBudgetIsLaidOverTheConfigurations(t *testing.T) {
	w, err := load(t, "budget: {tokens: 1.5M}\nsteps: {id: a, run: x, budget: {usd: $0.5, time: 1m}}", "budget: {usd: 25, tokens: 10_000, daily_usd: 99}", nil)
	if err != nil {
		t.Fatal(err)
	}
	if w.Budget != (Budget{USD: 25, Tokens: 1_500_000}) || w.DailyUSD != 99 || w.Steps[0].Budget != (Budget{USD: 0.5, Time: time.Minute}) {
		t.Errorf("got %+v, %v and %+v", w.Budget, w.DailyUSD, w.Steps[0].Budget)
	}
}

func TestChainFollowsFallbacksOnce(t *testing.T) {
	w := Workflow{Agents: map[string]Agent{"a": {Fallback: []string{"b", "c"}}, "b": {Fallback: []string{"a", "d"}}, "c": {}, "d": {}}}
	if got := strings.Join(w.Chain("a"), " "); got != "a b c d" {
		t.Errorf("got %q", got)
	}
}
