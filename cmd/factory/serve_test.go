package main

import (
	"bufio"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// serve starts the command, and returns its first line.
func (p *project) serve() (*running, string) {
	p.t.Helper()
	r := &running{t: p.t, cmd: p.command("serve", "--listen", "127.0.0.1:0")}
	r.cmd.Stderr = &r.stderr
	out, err := r.cmd.StdoutPipe()
	if err == nil {
		err = r.cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = r.cmd.Wait() })
	line, _ := bufio.NewReader(out).ReadString('\n')
	return r, line
}

func TestServeDrivesWhatIsAnsweredThroughIt(t *testing.T) {
	for name, c := range map[string]struct{ token, line string }{
		"a new token":   {"", `^Dashboard: (http://127\.0\.0\.1:[1-9]\d*)/\?token=(\w{26,})\n$`},
		"a given token": {"the-operators-own", `^Dashboard: (http://127\.0\.0\.1:[1-9]\d*)/() \(the token is \$RALPH_TOKEN\)\n$`},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"w.yaml": `steps:
  - {id: go, approve: Go}
  - {id: work, run: 'echo "${RALPH_TOKEN-unset}" > token; echo $$ > pid; exec sleep 600'}`})
			server, line := p.with("RALPH_TOKEN=" + c.token).serve()
			link := regexp.MustCompile(c.line).FindStringSubmatch(line)
			if link == nil {
				t.Fatalf("it printed %q", line)
			}
			p.run(3, "run", "w.yaml")

			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, link[1]+"/api/v1/asks/w/answer", strings.NewReader(`{"action": "approve"}`))
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Authorization", "Bearer "+link[2]+c.token)
			response, err := http.DefaultClient.Do(request)
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				t.Fatalf("got %v, %v", response, err)
			}
			step := p.pid("pid")
			p.expect("the step's RALPH_TOKEN", p.read("token"), "unset\n")

			server.signal(syscall.SIGTERM)
			server.exits(143)
			if testkit.Alive(step) {
				t.Error("the step outlived the server")
			}
			p.expect("the state", p.fields("state", "status", "--json"), "interrupted\n")
		})
	}
}
