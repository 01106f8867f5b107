package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// The tests here run the whole command, as processes of their own: this test
// binary, called "factory", is main.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"factory": main, "nats-server": natsServer, "notes": serveNotes, "request": request})
}

// factoryPath is the copy of this binary that testscript has put first on PATH.
func factoryPath() string {
	return filepath.Join(filepath.SplitList(os.Getenv("PATH"))[0], "factory")
}

// project is a scratch folder to run the factory in.
type project struct {
	t   testing.TB
	dir string
	env []string
}

func newProject(t testing.TB, files map[string]string) *project {
	t.Helper()
	p := &project{t, t.TempDir(), testkit.Env(t)}
	testkit.Write(t, p.path(".ralph/config.yaml"), "defaults: {backoff: 1ms}\n")
	for name, content := range files {
		p.write(name, content)
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) { testkit.Write(p.t, p.path(name), content) }

func (p *project) read(name string) string { return testkit.Read(p.path(name)) }

func (p *project) pid(name string) int { return testkit.AwaitPID(p.t, p.path(name)) }

// with returns the project with more variables in its environment.
func (p *project) with(env ...string) *project {
	return &project{p.t, p.dir, append(append([]string{}, p.env...), env...)}
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), factoryPath(), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// shell runs a script that must succeed, and returns what it printed.
func (p *project) shell(script string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// running is a command that has been started.
type running struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (p *project) start(args ...string) *running {
	p.t.Helper()
	r := &running{t: p.t, cmd: p.command(args...)}
	r.cmd.Stdout, r.cmd.Stderr = &r.stdout, &r.stderr
	if err := r.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = r.cmd.Wait() })
	return r
}

// signal reaches the command's whole group, as a terminal's Ctrl-C does.
func (r *running) signal(sig syscall.Signal) {
	r.t.Helper()
	if err := syscall.Kill(-r.cmd.Process.Pid, sig); err != nil {
		r.t.Fatal(err)
	}
}

// wait returns the exit status, or -1 if a signal ended the command.
func (r *running) wait() int {
	r.t.Helper()
	if r.cmd.ProcessState != nil {
		return r.cmd.ProcessState.ExitCode()
	}
	if err := r.cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		r.t.Fatal(err)
	}
	return r.cmd.ProcessState.ExitCode()
}

// output returns what the command has printed, however it ended.
func (r *running) output() string {
	r.wait()
	return r.stdout.String()
}

func (r *running) exits(want int) *running {
	r.t.Helper()
	if got := r.wait(); got != want {
		r.t.Fatalf("%v: exit status %d, want %d\n%s%s", r.cmd.Args[1:], got, want, &r.stdout, &r.stderr)
	}
	return r
}

// run runs a command that must exit with the given status.
func (p *project) run(want int, args ...string) *running {
	p.t.Helper()
	return p.start(args...).exits(want)
}

// fields runs a command that prints JSON, and returns the named fields as text.
func (p *project) fields(names string, args ...string) string {
	p.t.Helper()
	out, err := pick(p.run(0, args...).stdout.String(), strings.Fields(names))
	if err != nil {
		p.t.Fatal(err)
	}
	return out
}

func (p *project) expect(what, got, want string) {
	p.t.Helper()
	if got != want {
		p.t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

// pick turns a JSON array, or JSON lines, into a line of the named fields for
// each object. A name such as beads.state gives that of every element.
func pick(input string, names []string) (string, error) {
	var out strings.Builder
	for values := json.NewDecoder(strings.NewReader(input)); values.More(); {
		var value any
		if err := values.Decode(&value); err != nil {
			return "", err
		}
		rows, isArray := value.([]any)
		if !isArray {
			rows = []any{value}
		}
		for _, row := range rows {
			cells := make([]string, len(names))
			for i, name := range names {
				cells[i] = cell(row, name)
			}
			fmt.Fprintln(&out, strings.Join(cells, " "))
		}
	}
	return out.String(), nil
}

func cell(value any, path string) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case []any:
		cells := make([]string, len(value))
		for i, element := range value {
			cells[i] = cell(element, path)
		}
		return strings.Join(cells, ",")
	case map[string]any:
		name, rest, _ := strings.Cut(path, ".")
		if field, ok := value[name]; ok {
			return cell(field, rest)
		}
		return "MISSING"
	default:
		return strings.ReplaceAll(fmt.Sprint(value), "\n", " | ")
	}
}
