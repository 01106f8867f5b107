package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
)

const interactiveClaude realAgent = "{use: claude, mode: interactive}"

func TestRealInteractiveCompletesAStep(t *testing.T) {
	const lines = 20_000
	var whole atomic.Bool
	turns := inOrder(declaration, mockmodel.Turn{Shell: `echo "hello$IS_DEMO" > out.txt`}, sayDone)
	step := `attempts: 1, prompt: "/help ` + strings.Repeat(`!one more line\n`, lines) + `"`
	interactiveClaude.test(t, step, func(r mockmodel.Request) mockmodel.Turn {
		whole.Store(strings.Count(r.Body, "!one more line") == lines)
		return turns(r)
	}, func(p *project, home string) {
		p.with("CI=true").run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "hello\n")
		p.expect("usage", p.fields("usage.input_tokens usage.output_tokens", "status", "--json"), "3000 150\n")
		if !whole.Load() {
			t.Error("the prompt did not reach the model whole")
		}
		answers := regexp.MustCompile(`"(hasCompletedOnboarding|hasTrustDialogAccepted)": true|customApiKeyResponses`)
		p.expect("saved answers", answers.FindString(testkit.Read(filepath.Join(home, ".claude.json"))), "")
		p.expect("settings", testkit.Read(filepath.Join(home, ".claude", "settings.json"))+p.read(".claude/settings.local.json"), "")
	})
}

func TestRealInteractiveIsDeniedAndCarriesOn(t *testing.T) {
	var remembered atomic.Bool
	outside := filepath.Join(t.TempDir(), "outside.txt")
	interactiveClaude.test(t, "prompt: Go., attempts: 2", func(r mockmodel.Request) mockmodel.Turn {
		switch r.N {
		case 1:
			return mockmodel.Turn{Tool: "Write", Args: map[string]any{"file_path": outside, "content": "x"}}
		case 2:
			return mockmodel.Turn{Text: "I may not."}
		case 3:
			remembered.Store(strings.Contains(r.Body, `"tool_result"`))
		}
		return calling(r, declaration)
	}, func(p *project, _ string) {
		p.run(0, "run", "w.yaml")
		if failure := p.fields("failure_type error", "failures", "--json"); !regexp.MustCompile(`^lost_result .*Write was denied`).MatchString(failure) {
			t.Errorf("got the failure %s", failure)
		}
		p.expect("outside.txt", testkit.Read(outside), "")
		p.expect("usage", p.fields("usage.input_tokens", "status", "--json"), "4000\n")
		if !remembered.Load() {
			t.Error("the second attempt began afresh")
		}
	})
}

func TestRealInteractiveSplitsAfterAnOverflow(t *testing.T) {
	interactiveClaude.splitsAfterAnOverflow(t)
}

func TestRealInteractiveWaitsOutARateLimit(t *testing.T) { interactiveClaude.waitsOutARateLimit(t) }

func TestRealInteractiveAsksAboutALogin(t *testing.T) { interactiveClaude.asksAboutALogin(t) }
