package workflows

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSandboxIsLayered(t *testing.T) {
	const steps = `
agents: {c: {use: command, command: x}}
steps:
  - {id: plain, agent: c}
  - {id: more, agent: c, verify: x, sandbox: {write: b, hide: "!h", network: false}}
  - {id: free, agent: c, sandbox: off}
  - {id: script, run: x}
`
	// Each list has the workflow's sandbox, the landing's, and then those of the steps.
	for source, want := range map[[2]string]string{
		{"sandbox: {write: a}", "sandbox: {hide: h}"}: `[{"write":["a"],"hide":["h"]},{"write":["a","b"],"hide":["h","!h"]},{"write":["a"],"hide":["h"]},` +
			`{"write":["a","b"],"hide":["h","!h"],"offline":true,"script":true},null,{"write":["a"],"hide":["h"]}]`,
		{"sandbox: {write: a}", "sandbox: off"}: `[{"write":["a"]},{"write":["a","b"],"hide":["!h"]},null,{"write":["a","b"],"hide":["!h"],"offline":true,"script":true},null,null]`,
	} {
		w, err := load(t, source[1]+steps, source[0], nil)
		if err != nil {
			t.Fatal(err)
		}
		all := []*Sandbox{w.Sandbox, w.Landing.Sandbox}
		for _, s := range w.Steps {
			all = append(all, s.Sandbox)
		}
		if got, _ := json.Marshal(all); string(got) != want {
			t.Errorf("%q:\n%s\nwant\n%s", source, got, want)
		}
	}
	w, err := load(t, "steps: {id: a, agent: claude, prompt: x}", "", nil)
	if stored, _ := json.Marshal(w); err != nil || strings.Contains(string(stored), "sandbox") {
		t.Errorf("without the key: %s, %v", stored, err)
	}
}

func TestSandboxRefusals(t *testing.T) {
	for step, want := range map[string]string{
		`run: x, sandbox: strict`:                                          "expected one of on or off",
		`run: x, sandbox: `:                                                "sandbox",
		`run: x, sandbox: {writes: a}`:                                     `unknown key "writes"`,
		`run: x, sandbox: {write: "!a"}`:                                   "a ! goes only before a path under hide",
		`run: x, sandbox: {hide: "*.pem"}`:                                 "must be a plain path",
		`run: x, sandbox: {hide: $HOME/a}`:                                 "must be a plain path",
		`run: x, sandbox: {write: ~other/a}`:                               "only your own home folder",
		`approve: x, sandbox: on`:                                          "does not apply",
		`agent: claude, prompt: x, sandbox: {network: false}`:              "the agent claude could not reach its model",
		`agent: c, sandbox: {network: false}`:                              "the agent codex could not reach its model",
		`agent: d, qa: {start: x, crud: false}, sandbox: {network: false}`: "nothing could reach the application",
	} {
		_, err := load(t, "agents: {c: {use: command, command: x, fallback: codex}, d: {use: command, command: x}}\nsteps: {id: a, "+step+"}", "", nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", step, err, want)
		}
	}
}
