package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// eachCLI runs a test for each real CLI, in a sandbox of its own.
func eachCLI(t *testing.T, test func(t *testing.T, cli string), env ...string) {
	t.Parallel()
	for _, cli := range []string{"claude", "codex", "opencode", "gemini"} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			sandbox.Run(t, func(string) { test(t, cli) }, env...)
		})
	}
}

// realProject has a workflow, w.yaml, whose agent "cli" is a real one on a mock
// model. The agent "relieved" is the same with a fallback.
type realProject struct {
	*project
	home string
}

func newRealProject(t *testing.T, cli, steps string, model *mockmodel.Server) realProject {
	t.Helper()
	agent := "use: " + cli
	if cli == "gemini" {
		agent += ", model: gemini-2.5-pro" // Otherwise it asks a model which to use.
	}
	p := newProject(t, map[string]string{"w.yaml": fmt.Sprintf(`
agents:
  cli: {%[1]s}
  relieved: {%[1]s, fallback: spare}
  spare: {use: command, command: echo spare > out.txt}
steps: %[2]s`, agent, steps)})
	home := t.TempDir()
	p.env = sandbox.Configure(t, home, model.URL)
	return realProject{p, home}
}

// settings returns the user's own, of every CLI. OpenCode adds its schema's address on any first run.
func (p realProject) settings() string {
	all := p.shell("cd; cat .claude/settings.json .codex/config.toml .gemini/settings.json .config/opencode/opencode.json")
	return strings.Replace(all, "\n  \"$schema\": \"https://opencode.ai/config.json\",", "", 1)
}

// allowEverything has the user's own settings let every CLI write without asking.
func (p realProject) allowEverything() {
	testkit.Write(p.t, filepath.Join(p.home, ".claude/settings.json"), `{"permissions": {"allow": ["Bash", "Edit", "Write"]}}`)
	testkit.Write(p.t, filepath.Join(p.home, ".gemini/policies/mine.toml"), "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 900\nallowRedirection = true\n")
	codex := filepath.Join(p.home, ".codex/config.toml")
	testkit.Write(p.t, codex, "sandbox_mode = 'danger-full-access'\n"+testkit.Read(codex))
	p.env = append(p.env, `OPENCODE_PERMISSION={"*": "allow"}`)
}

func declare(summary string) mockmodel.Turn {
	return mockmodel.Turn{Tool: "declare_complete", Args: map[string]any{"summary": summary}}
}

var sayDone = mockmodel.Turn{Text: "Done."}

func TestRealCLICompletesAStepOnItsSecondAttempt(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		model := mockmodel.Start(t,
			mockmodel.Turn{Shell: "echo helo > out.txt"}, mockmodel.Turn{Text: "It is surely spelled right."},
			mockmodel.Turn{Shell: "echo hello > out.txt && git add out.txt && git commit -qm Greet"}, declare("Greeted."), sayDone,
		)
		p := newRealProject(t, cli, `[{id: a, agent: cli, prompt: Greet, attachments: dot.png, verify: 'grep hello out.txt || ! sed s/^/found:/ out.txt'}]`+"\nland: merge", model)
		var dot bytes.Buffer
		if err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
			t.Fatal(err)
		}
		p.write("dot.png", dot.String())
		testkit.Write(t, filepath.Join(p.home, ".claude/settings.json"), "{}")
		p.shell("git init -q; git config user.name Test; git config user.email test@example.com; git add .; git commit -qm Start")
		settings := p.settings()

		p.run(0, "run", "w.yaml")
		p.expect("the repository", p.shell("git status --porcelain; git -C ~/.local/state/ralph/*/worktrees/* status --porcelain --ignored; git log --format=%s%n%b | grep -v -e Ralph- -e '^$'; cat out.txt"),
			"a: Greeted.\n- Greet\nStart\nhello\n")
		p.expect("the user's settings", p.settings(), settings)
		p.expect("the usage of five replies", p.fields("beads.attempts usage.input_tokens usage.output_tokens", "status", "--json"), "2 5000 250\n")
		if cost := p.fields("usage.cost_usd", "status", "--json"); !strings.HasPrefix(cost, "0.0") {
			t.Errorf("the cost is %s", cost)
		}

		requests := model.Received()
		first, last := requests[0], requests[len(requests)-1]
		for what, ok := range map[string]bool{
			"the system prompt":      first.Contains("You are one step of an unattended pipeline."),
			"the image":              first.Contains(base64.StdEncoding.EncodeToString(dot.Bytes())),
			"the first conversation": last.Contains("surely spelled right"),
			"the check's output":     last.Contains("found:helo"),
		} {
			if !ok {
				t.Errorf("%s did not reach the model", what)
			}
		}
	})
}

func TestRealCLIThatIsReadOnlyCanOnlyDeclare(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		model := mockmodel.Start(t, mockmodel.Turn{Shell: "echo hello > out.txt"}, declare("Only looked."), sayDone)
		p := newRealProject(t, cli, "[{id: a, agent: cli, prompt: Look, permissions: read-only, attempts: 1}]", model)
		p.allowEverything()
		p.run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "")
		for _, tool := range model.Received()[0].Tools {
			if slices.Contains([]string{"write", "edit", "write_file", "replace"}, strings.ToLower(tool)) {
				t.Errorf("it was offered %s", tool)
			}
		}
	})
}

func TestRealCLIThatOverflowsSplitsTheWork(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		asked := map[string]int{}
		model := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
			for sign, turn := range map[string]mockmodel.Turn{
				"# Split this work": {Tool: "submit_chunks", Args: map[string]any{"chunks": []string{"Say one.", "Say two."}}},
				"# Your part: 1":    {Shell: "echo one >> out.txt"},
				"# Your part: 2":    {Shell: "echo two >> out.txt"},
			} {
				if !r.Contains(sign) {
					continue
				}
				if asked[sign]++; asked[sign] > 1 {
					return sayDone
				}
				return turn
			}
			return mockmodel.Turn{Fault: mockmodel.ContextOverflow}
		})
		p := newRealProject(t, cli, "[{id: a, agent: cli, prompt: Count, produces: out.txt}]", model)
		p.run(0, "run", "w.yaml")
		p.expect("failures", p.fields("failure_type response", "failures", "--json"), "context_overflow split\n")
		p.expect("out.txt", p.read("out.txt"), "one\ntwo\n")
	})
}

func TestRealCLIThatIsLimitedFallsBack(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		limit := mockmodel.Turn{Fault: mockmodel.RateLimit, RetryAfter: time.Hour}
		if cli == "codex" {
			limit.RetryAfter = 0 // It would wait in silence, until the adapter's patience ran out.
		}
		p := newRealProject(t, cli, "[{id: a, agent: relieved, prompt: Write, produces: out.txt}]", mockmodel.Start(t, limit))
		p.run(0, "run", "w.yaml")
		p.expect("failures", p.fields("agent failure_type response", "failures", "--json"), "relieved rate_limit fallback\n")
		p.expect("out.txt", p.read("out.txt"), "spare\n")
	})
}

func TestRealCLIThatIsLoggedOutAsksAtOnce(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		p := newRealProject(t, cli, "[{id: a, agent: cli, prompt: Write}]", mockmodel.Start(t, mockmodel.Turn{Fault: mockmodel.Unauthorized}))
		p.run(3, "run", "w.yaml")
		p.expect("failures", p.fields("failure_type response", "failures", "--json"), "auth escalate\n")
		if ask := p.fields("error", "asks", "--json"); !strings.Contains(ask, "To log in, run `"+cli) {
			t.Errorf("the Ask does not say how to log in: %s", ask)
		}
	})
}
