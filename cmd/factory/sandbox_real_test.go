package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"go/build"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// stack is a kind of project, with a task to do in it. Nothing can be downloaded, so its dependency can come only from a warm cache.
type stack struct {
	files map[string]string
	// warm fills the caches, outside the sandbox. Work is the agent's command, which writes "warm" to the file cache if it has used them.
	warm, work string
}

var stacks = map[string]stack{
	"go": {
		files: map[string]string{
			"go.mod":      "module example.com/calc\n\ngo 1.21\n",
			"calc.go":     "package calc\n\nfunc One() int { return 1 }\n",
			"one_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\n\tif One() != 1 {\n\t\tt.Fail()\n\t}\n}\n",
		},
		warm: `/usr/bin/flock $GOCACHE go test ./...`,
		work: `sed s/One/Two/g one_test.go | sed 's/!= 1/!= One()+One()/' > two_test.go; printf 'package calc\n\nfunc Two() int { return 2 * One() }\n' > two.go; ` +
			`go test -x ./... 2> $TMPDIR/steps && grep -c "/compile .* -p testing " $TMPDIR/steps | sed s/^0/warm/ > cache`,
	},
	"node": {
		files: map[string]string{
			"package.json": `{"name": "calc", "version": "1.0.0", "scripts": {"test": "node --test"}}`, ".gitignore": "node_modules\n",
			"one.test.js": `require("node:test")("one", () => require("node:assert").equal(require("one"), 1));`,
		},
		// The package is installed once from a file that is then deleted, which leaves it only in npm's cache.
		warm: `echo {} > ~/.claude.json; mkdir ~/one; cd ~/one; echo '{"name": "one", "version": "1.0.0"}' > package.json; echo 'module.exports = 1;' > index.js; npm pack --silent
			cd $CHECKOUT; npm install --no-audit ~/one/one-1.0.0.tgz; rm -r ~/one node_modules
			sed -i -E 's|"one": ?"[^"]*"|"one": "1.0.0"|g; s|"resolved": ?"file:[^"]*"|"resolved": "http://127.0.0.1:1/one-1.0.0.tgz"|' package.json package-lock.json`,
		work: `echo 'module.exports = 2 * require("one");' > two.js; sed 's|require("one"), 1|require("./two"), 2|' one.test.js > two.test.js; npm test && echo warm > cache`,
	},
}

// warmCache names the build cache that the tests of Go share, since it takes long to fill.
const warmCache = "RALPH_TEST_GOCACHE"

func TestRealCLIDoesATaskInTheSandbox(t *testing.T) {
	testkit.Bubblewrap(t)
	t.Parallel()
	cache := cmp.Or(os.Getenv(warmCache), t.TempDir())
	for name, s := range stacks {
		t.Run(name, func(t *testing.T) { eachCLI(t, s.doTask, warmCache+"="+cache) })
	}
}

func (s stack) doTask(t *testing.T, cli string) {
	turns := []mockmodel.Turn{{Shell: s.work + "; sh mark agent > said; git add -A; git commit -qm Two"}, declare("Added two."), sayDone}
	if cli == "codex" { // Its reviewer has a shell, which only the factory's sandbox keeps from writing.
		turns = append(turns, mockmodel.Turn{Shell: "echo x >> said || sed s/agent/reviewer/ said"})
	}
	pass := mockmodel.Turn{Tool: "declare_complete", Args: map[string]any{"summary": "Good.", "verdict": "PASS"}}
	model := mockmodel.Start(t, append(turns, pass, sayDone)...)
	p := newRealProject(t, cli, "[]", model)
	node, err := filepath.EvalSymlinks(strings.TrimSpace(p.shell("command -v node")))
	if err != nil {
		t.Fatal(err)
	}
	p.project = p.withPrograms(testkit.Bubblewrap(t), filepath.Join(build.Default.GOROOT, "bin/go"), filepath.Join(filepath.Dir(node), "npm")).
		with("CHECKOUT="+p.dir, "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOCACHE="+os.Getenv(warmCache))
	for name, content := range s.files {
		p.write(name, content)
	}
	p.write("mark", mark)
	p.write("tasks.md", "- [ ] Add two\n")
	p.shell("echo PATH=$PATH > ~/.profile; rm w.yaml .ralph/config.yaml; " + s.warm) // Codex uses a login shell.
	p.run(0, "init")
	agent := "use: " + cli
	if cli == "gemini" {
		agent += ", model: gemini-2.5-pro"
	}
	p.shell("grep -x 'sandbox: on' .ralph/config.yaml; sed -i 's/{use: claude}/{" + agent + "}/' .ralph/config.yaml; git init -qb main; git config user.name Test; git config user.email test@example.com; " + commitAll)

	run := p.start("run", "task", "--tasks", "tasks.md", "--land", "merge")
	if run.wait() != 0 || strings.Contains(run.output(), "warning") {
		t.Fatalf("%s%s\n%s", run.output(), &run.stderr, p.shell("tail -n 30 .git/ralph/logs/*/*.log | cut -c 1-600"))
	}
	p.expect("what the agent found", p.read("cache")+p.read("said"), "warm\nagent is confined\n")
	p.expect("the attempts", p.fields("failure_type", "failures", "--json"), "")
	if requests := model.Received(); cli == "codex" && !requests[len(requests)-1].Contains("reviewer is confined") {
		t.Error("the reviewer's command did not run, or could write")
	}
}

func TestRealCodexKeepsALoginThatItRefreshesInTheSandbox(t *testing.T) {
	testkit.Bubblewrap(t)
	t.Parallel()
	sandbox.Run(t, func(string) {
		token := func(expires int64) string {
			claims := fmt.Sprintf(`{"exp": %d, "email": "test@example.com", "https://api.openai.com/auth": {"chatgpt_account_id": "a", "chatgpt_plan_type": "plus"}}`, expires)
			return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
		}
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/token" {
				http.NotFound(w, r)
				return
			}
			fmt.Fprintf(w, `{"id_token": %q, "access_token": %[1]q, "refresh_token": "refreshed"}`, token(time.Now().Add(24*time.Hour).Unix()))
		}))
		defer issuer.Close()
		p := newRealProject(t, "codex", "[{id: a, agent: cli, prompt: Write, produces: out.txt, sandbox: on}]", mockmodel.Start(t, mockmodel.Turn{Shell: "echo x > out.txt"}, sayDone))
		settings, login := filepath.Join(p.home, ".codex/config.toml"), filepath.Join(p.home, ".codex/auth.json")
		testkit.Write(t, settings, fmt.Sprintf("chatgpt_base_url = %q\n", issuer.URL)+strings.Replace(testkit.Read(settings), `env_key = "MOCK_API_KEY"`, "requires_openai_auth = true", 1))
		testkit.Write(t, login, fmt.Sprintf(`{"tokens": {"id_token": %q, "access_token": %[1]q, "refresh_token": "old", "account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}`, token(1)))
		p.withPrograms(testkit.Bubblewrap(t)).with("CODEX_REFRESH_TOKEN_URL_OVERRIDE="+issuer.URL+"/token").run(0, "run", "w.yaml")
		contains(t, "the login", testkit.Read(login), `"refreshed"`)
	})
}

func TestRealInteractiveCompletesAStepInTheSandbox(t *testing.T) {
	testkit.Bubblewrap(t)
	turns := inOrder(mockmodel.Turn{Shell: "echo x > ~/new || echo confined > out.txt"}, declaration, sayDone)
	interactiveClaude.test(t, "attempts: 1, prompt: Write, sandbox: on", turns, func(p *project, _ string) {
		p.withPrograms(testkit.Bubblewrap(t)).run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "confined\n")
	})
}
