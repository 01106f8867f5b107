package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Tool is the program that enforces a policy on this system.
type Tool struct {
	// Path is the program's.
	Path string
	backend
}

// backend is one system's way to confine a process.
type backend struct {
	program string
	options func(*Policy) []string
	// install says how to get the program, and mend what to try if it does not work.
	install, mend string
}

var backends = map[string]backend{
	"linux": {
		program: "bwrap", options: bubblewrap,
		install: "install the package bubblewrap",
		mend:    "bubblewrap needs user namespaces, which a container, AppArmor or a sysctl may forbid",
	},
	"darwin": {
		program: "sandbox-exec", options: seatbelt,
		install: "it comes with macOS, so put /usr/bin on the PATH",
		mend:    "sandbox-exec does not work inside another sandbox",
	},
}

// sound holds the paths of the tools that have passed the probe.
var sound sync.Map

// Find returns this system's tool, once it has been seen to confine a process. Its error says what to do.
func Find(ctx context.Context, env Env) (Tool, error) {
	b := backends[runtime.GOOS]
	t := Tool{env.find(b.program), b}
	if t.Path == "" {
		return t, fmt.Errorf("%s is not on the PATH; %s", b.program, b.install)
	}
	if _, passed := sound.Load(t.Path); passed {
		return t, nil
	}
	if err := t.probe(ctx); err != nil {
		return t, fmt.Errorf("%s %w; %s", t.Path, err, b.mend)
	}
	sound.Store(t.Path, true)
	return t, nil
}

// Command returns the words that run a command under a policy.
func (t Tool) Command(p *Policy, words ...string) []string {
	return slices.Concat([]string{t.Path}, t.options(p), words)
}

const probeTimeout = 30 * time.Second

// probeScript writes where it may, and then tries what it may not.
const probeScript = `echo ran > temp/allowed; echo changed > forbidden; read -r line < hidden/secret; echo "$line" > temp/seen`

// probe tries a forbidden write and a forbidden read, on files of its own.
func (t Tool) probe(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "ralph-probe-")
	if err != nil {
		return fmt.Errorf("could not be tried: %w", err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It lies among the temporary files.
	path := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Mkdir(path("temp"), 0o700), os.Mkdir(path("hidden"), 0o700), os.WriteFile(path("hidden/secret"), []byte("secret\n"), 0o600)); err != nil {
		return fmt.Errorf("could not be tried: %w", err)
	}
	p := &Policy{Temp: path("temp")}
	p.Hide(path("hidden"))

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	words := t.Command(p, "/bin/sh", "-c", probeScript)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, []string{}, time.Second
	printed, err := cmd.CombinedOutput()
	switch seen, _ := os.ReadFile(path("temp/seen")); {
	case exists(path("forbidden")):
		return errors.New("let a forbidden write through")
	case strings.Contains(string(seen), "secret"):
		return errors.New("let a forbidden read through")
	case !exists(path("temp/allowed")) || seen == nil:
		return fmt.Errorf("could not start a process (%s)", text.Head(text.Line(fmt.Sprint(string(printed), " ", err)), 300))
	}
	return nil
}
