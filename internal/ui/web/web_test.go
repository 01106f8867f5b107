package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(withChromium{m}) }

// withChromium ends the browser before leaks are looked for.
type withChromium struct{ *testing.M }

func (m withChromium) Run() int {
	code := m.M.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
	return code
}

const testToken = "a-token-for-the-tests"

// site is a factory in a scratch folder, served on loopback.
type site struct {
	t       testing.TB
	dir     string
	env     []string
	factory *factory.Factory
	url     string
	// stop ends the web server alone.
	stop func()
}

func newSite(t testing.TB) *site {
	t.Helper()
	return newSiteWith(t, testkit.Env(t))
}

func newSiteWith(t testing.TB, env []string) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), env: env}
	s.write(".ralph/config.yaml", "defaults: {backoff: 1ms}\n")
	var err error
	s.factory, err = factory.Open(t.Context(), factory.Options{Dir: s.dir, StateDir: t.TempDir(), Env: s.env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.factory.Close(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	s.serve("127.0.0.1:0")
	return s
}

func (s *site) serve(address string) {
	s.t.Helper()
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", address)
	if err != nil {
		s.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan error)
	go func() {
		ended <- Serve(ctx, listener, s.factory, Options{Token: testToken, Hosts: []string{"factory.example"}, ParseSince: parseSince})
	}()
	s.url, s.stop = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(s.stop)
}

func (s *site) restart() {
	s.stop()
	s.serve(strings.TrimPrefix(s.url, "http://"))
}

func parseSince(s string) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	if back, known := map[string]time.Duration{"24h": 24 * time.Hour, "7d": 7 * 24 * time.Hour}[s]; known {
		return time.Now().Add(-back), nil
	}
	return time.Parse(time.RFC3339, s)
}

func (s *site) write(name, content string) { testkit.Write(s.t, filepath.Join(s.dir, name), content) }

// commit makes the project a git repository.
func (s *site) commit() {
	s.t.Helper()
	s.shell("git init -qb main; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm start")
}

// shell runs a script in the project, and returns what it printed.
func (s *site) shell(script string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// run starts a workflow, and returns the pipeline's id.
func (s *site) run(name, workflow string) string {
	s.t.Helper()
	s.write(name+".yaml", workflow)
	started, err := s.factory.Submit(s.t.Context(), factory.Submission{Workflows: []string{name + ".yaml"}})
	if err != nil {
		s.t.Fatal(err)
	}
	return started[0].ID
}

func (s *site) await(pipeline string, state beads.PipelineState) {
	s.t.Helper()
	testkit.Await(s.t, pipeline+" to be "+string(state), func() bool {
		found, err := s.factory.Pipelines(s.t.Context(), pipeline)
		return err == nil && found[0].State == state
	})
}

// open sends a request with the token. Headers are "Name: value", and replace it or any other.
func (s *site) open(method, path, body string, headers ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for _, header := range append([]string{"Authorization: Bearer " + testToken}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := (&http.Client{Timeout: testkit.Patience}).Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

// call returns the body of a response that must have the given status.
func (s *site) call(status int, method, path, body string, headers ...string) string {
	s.t.Helper()
	response := s.open(method, path, body, headers...)
	if response.StatusCode != status {
		s.t.Errorf("%s %s %q: status %d, want %d", method, path, headers, response.StatusCode, status)
	}
	got, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		s.t.Fatal(err)
	}
	return string(got)
}

func (s *site) get(path string) string {
	s.t.Helper()
	return s.call(http.StatusOK, http.MethodGet, path, "")
}

func (s *site) post(path, body string) {
	s.t.Helper()
	s.call(http.StatusOK, http.MethodPost, "/api/v1/"+path, body)
}

func decode[T any](t testing.TB, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v: %s", err, data)
	}
	return value
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// stuck fails the same way until a note tells it the password.
const stuck = `
agents:
  builder:
    use: command
    command: |
      echo '{"status": "complete", "usage": {"input_tokens": 900, "output_tokens": 100, "cost_usd": 0.25}}' > "$RALPH_RESULT_FILE"
      grep -q swordfish "$RALPH_PROMPT_FILE" || { echo 'error: the door is locked'; exit 1; }
      echo opened
  spare: {use: command, command: 'echo "{\"status\": \"complete\"}" > "$RALPH_RESULT_FILE"'}
steps:
  - {id: prepare, run: "true"}
  - {id: build, agent: builder, prompt: Open the door}
  - {id: finish, run: "true"}
`
