package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/escalation"
)

func TestPermissionRequests(t *testing.T) {
	// The answers are for read-only, edit and full.
	for call, want := range map[string]string{
		`"kind":"read","locations":[{"path":"/elsewhere"}]`:                            "allow allow allow",
		`"kind":"execute","title":"make"`:                                              "deny allow allow",
		`"kind":"execute","title":"ralph/build"`:                                       "deny allow allow",
		`"kind":"edit","locations":[{"path":"DIR/new/a"},{"path":"b"}]`:                "deny allow allow",
		`"kind":"edit","locations":[{"path":"SCRATCH/result.json"}]`:                   "deny allow allow",
		`"kind":"delete","locations":[{"path":"DIR/../a"}]`:                            "deny deny allow",
		`"kind":"edit","locations":[{"path":"DIR/link/new"}]`:                          "deny deny allow",
		`"kind":"edit","content":[{"type":"diff","path":"DIR-other/a","newText":"x"}]`: "deny deny allow",
		`"kind":"other","title":"declare_complete (ralph MCP Server)"`:                 "allow allow allow",
		`"title":"mcp__ralph__declare_complete"`:                                       "allow allow allow",
		`"kind":"other","title":"ralph_declare_complete"`:                              "allow allow allow",
		`"kind":"other","title":"mcp__mail__send"`:                                     "deny allow allow",
	} {
		var answers []string
		for _, permissions := range []agents.Permissions{agents.ReadOnly, agents.Edit, agents.Full} {
			var a *agenttest.Attempt
			var answer string
			a = attempt(t, func(f *fake) {
				f.open("")
				answer = f.ask(strings.NewReplacer("DIR", a.Dir, "SCRATCH", a.Scratch).Replace(call))
				f.update("tool_call_update", `"toolCallId":"c","status":"failed"`)
				f.end()
			})
			if err := os.Symlink(t.TempDir(), filepath.Join(a.Dir, "link")); err != nil {
				t.Fatal(err)
			}
			a.Permissions, a.Servers = permissions, []agents.Server{{Name: "ralph"}}
			if o := a.Run(t, agent); (len(o.Obstacles) > 0) != (answer == "deny") || len(a.Events) != 2 {
				t.Errorf("%s: %s came with the obstacles %q and the events %+v", call, answer, o.Obstacles, a.Events)
			}
			answers = append(answers, answer)
		}
		if got := strings.Join(answers, " "); got != want {
			t.Errorf("%s: got %s, want %s", call, got, want)
		}
	}
}

func TestReadOnlyAgentThatEditsUnaskedIsStopped(t *testing.T) {
	a := attempt(t, func(f *fake) {
		f.open("")
		f.update("tool_call", `"toolCallId":"c","title":"a.go","kind":"edit","status":"completed"`)
		wantIn(t, f.next().Method, "session/cancel")
		f.end()
	})
	a.Permissions = agents.ReadOnly
	if got := typeOf(a.Run(t, agent)); got != escalation.AgentBug {
		t.Errorf("got %q", got)
	}
}
