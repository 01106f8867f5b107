package adapter

import (
	"io"
	"slices"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// replayed returns the kinds of event in a log, and its other lines.
func replayed(name, log string) (kinds []agents.EventKind, printed string) {
	r := NewReplay(name, func(e agents.Event) { kinds = append(kinds, e.Kind) }, func(line string) { printed += line })
	_, _ = io.WriteString(r, log)
	r.End()
	return kinds, printed
}

func TestRecordedStreamsAreReadBack(t *testing.T) {
	logs := map[string]string{}
	for _, cli := range []string{"claude", "codex", "gemini", "opencode"} {
		recording, err := txtar.ParseFile("../../agents/testdata/" + cli + "/success.txtar")
		if err != nil {
			t.Fatal(err)
		}
		logs[cli] = string(recording.Files[slices.IndexFunc(recording.Files, func(f txtar.File) bool { return f.Name == "stdout" })].Data)
	}
	logs[ACP] = testkit.Read("../../agents/acp/testdata/opencode.jsonl")

	const check = "--- verify `go test -json`\n{\"Action\":\"pass\"}\nno newline"
	for name, log := range logs {
		kinds, printed := replayed(name, log+check)
		for _, want := range []agents.EventKind{agents.ToolCall, agents.ToolResult, agents.Text} {
			if !slices.Contains(kinds, want) {
				t.Errorf("%s: there is no %s among %v", name, want, kinds)
			}
		}
		if printed != check {
			t.Errorf("%s printed %q", name, printed)
		}
	}
}

func TestAScriptsJSONIsOnlyText(t *testing.T) {
	const log = `{"type": "assistant"}` + "\n"
	for _, name := range []string{"", Command, Loop} {
		if kinds, printed := replayed(name, log); kinds != nil || printed != log {
			t.Errorf("%q: %v, %q", name, kinds, printed)
		}
	}
}
