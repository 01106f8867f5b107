package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// playback returns a program that prints what a real CLI was recorded printing.
func playback(t *testing.T, cli string) string {
	t.Helper()
	recording, err := txtar.ParseFile(filepath.Join("../../../agents/testdata", cli, "success.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	script := "#!/bin/sh\ncat > /dev/null; echo hello > out.txt\n"
	for _, f := range recording.Files {
		if f.Name == "stdout" {
			script += "cat <<'END'\n" + string(f.Data) + "END\n"
		}
	}
	program := filepath.Join(t.TempDir(), "recording")
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return program
}

func TestBrowserReadsActivityBackFromTheLog(t *testing.T) {
	s := newSite(t)
	s.await(s.run("w", fmt.Sprintf(`
agents: {recorded: {use: claude, bin: %q}}
steps: {id: a, agent: recorded, prompt: Go, verify: 'yes a test has passed | head -n 5000; echo that was the last'}`, playback(t, "claude"))), beads.PipelineIsCompleted)
	s.restart()

	b := s.visit("pipelines/w?tab=activity")
	b.await("document.querySelector('.tool_call').textContent == 'Bashecho hello > out.txt'")
	b.sees(".activity .text", "Done. I wrote out.txt.")
	b.sees(".printed", "that was the last")
	b.sees(".printed small", "left out")
	if strings.Contains(b.eval("document.body.innerText"), "session_id") {
		t.Error("the raw stream is shown")
	}
}

func TestBrowserFollowsARealCLI(t *testing.T) {
	for cli, settings := range map[string]string{"claude": "", "codex": "", "opencode": "", "gemini": ", model: gemini-2.5-pro"} {
		t.Run(cli, func(t *testing.T) {
			sandbox.Run(t, func(string) { followRealCLI(t, "use: "+cli+settings) })
		})
	}
}

// followRealCLI holds the model's last reply back until the page has shown the work so far.
func followRealCLI(t *testing.T, agent string) {
	seen := make(chan struct{})
	model := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
		if r.N == 1 {
			return mockmodel.Turn{Text: "A file first.", Shell: "echo hello | tr a-z A-Z | tee out.txt"}
		}
		select {
		case <-seen:
		case <-t.Context().Done():
		}
		return mockmodel.Turn{Text: "That is <b>all</b>."}
	})
	s := newSiteWith(t, sandbox.Configure(t, t.TempDir(), model.URL))
	s.run("w", "agents: {cli: {"+agent+"}}\nsteps: {id: a, agent: cli, prompt: Shout, produces: out.txt, attempts: 1}")
	b := s.visit("pipelines/w?tab=activity")
	b.sees(".activity .text", "A file first.")
	b.sees(".tool_call", "tr a-z A-Z")
	b.sees(".tool_result", "HELLO")
	b.sees(".heading .badge", "Running")

	close(seen)
	b.sees(".heading .badge", "Completed")
	b.sees(".activity .text", "That is <b>all</b>.")
	b.counts(".tool_call", 1)
	if shown := b.eval("document.querySelector('.activity').innerText"); strings.Contains(shown, `"type"`) {
		t.Errorf("the raw stream is shown:\n%s", shown)
	}
}

func TestActivityIsBounded(t *testing.T) {
	var end activityEnd
	said, kept := 0, 0
	for i := range 5000 {
		o := factory.Output{Text: strings.Repeat("x", 7*i), Partial: i%5 > 1}
		said += len(o.Text)
		end.add(o)
	}
	end.closeBlock()
	accounted := 0
	for _, o := range end.entries {
		kept, accounted = kept+len(o.Text), accounted+len(o.Text)+o.Omitted
	}
	if kept > maxActivity || accounted != said {
		t.Errorf("of %d bytes it kept %d, and accounts for %d", said, kept, accounted)
	}
}
