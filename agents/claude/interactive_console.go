package claude

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Time is counted in polls, so a machine that sleeps runs none of it down.
const (
	pollInterval = 100 * time.Millisecond
	// maxStill is how long the screen may stand still. While the CLI works, a spinner turns.
	maxStill = time.Minute
	// maxServerWait is how long the first turn waits for the MCP servers.
	maxServerWait = 20 * time.Second
	maxScreen     = 8 << 10
)

// console is a launcher that makes the terminal interface look like a headless
// CLI: stdout gets the lines of the hooks and the transcripts, stderr gets the
// last of the screen, and the process is stopped when its work is over.
type console struct {
	launcher agents.Launcher
	files    exchange
	servers  []agents.Server
	session  *session
	// guard is the task's. The CLI names the files that are followed, and can make any of them a link.
	guard func(path string, write bool) error
}

// Launch implements [agents.Launcher].
func (c *console) Launch(ctx context.Context, p agents.Process) (exit agents.Exit, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines, stderr := &follower{to: p.Stdout, guard: c.guard, files: map[string]*followed{}}, p.Stderr
	screen := &screen{tail: text.Tail{Limit: maxScreen}}
	p.Stdout, p.Stderr = screen, nil
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exit, err = c.launcher.Launch(ctx, p)
	}()

	c.watch(exited, lines, screen)
	stop()
	<-exited
	c.read(lines) // On its way out, the CLI writes the rest, and the cost.
	_, _ = io.WriteString(stderr, screen.text())
	return exit, err
}

// watch returns when the CLI has exited, or has nothing more to do by itself.
func (c *console) watch(exited <-chan struct{}, lines *follower, screen *screen) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var still, waited time.Duration
	var shown, released bool
	for s := c.session; !s.over(); {
		select {
		case <-exited:
			return
		case <-ticker.C:
		}
		c.read(lines)
		if s.started() && !released {
			waited += pollInterval
			released = c.release(waited >= maxServerWait)
		}
		// Until a hook has fired, a moving screen may be work that nothing reports.
		moved := screen.moved.Swap(false)
		shown = shown || moved
		if !shown || s.started() && moved || s.waits() {
			still = 0
			continue
		}
		still += pollInterval
		if still >= maxStill {
			s.standstill()
		}
	}
}

func (c *console) read(lines *follower) {
	lines.follow(c.files.hooks())
	if transcript := c.session.transcript; transcript != "" {
		subagents := filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
		_ = filepath.WalkDir(subagents, func(path string, _ os.DirEntry, _ error) error { // Most runs have none.
			if strings.HasSuffix(path, ".jsonl") {
				lines.follow(path)
			}
			return nil
		})
		lines.follow(transcript)
	}
}

// release lets the first turn begin once every server has listed its tools, or
// else if it is late. The CLI would not wait, and the model would lack them.
func (c *console) release(late bool) bool {
	for _, server := range c.servers {
		switch answers, _ := os.ReadFile(c.files.served(server)); {
		case bytes.Contains(answers, []byte(`"inputSchema"`)):
		case late:
			c.session.Obstacle("the MCP server " + server.Name + " failed to start")
		default:
			return false
		}
	}
	return (c.guard == nil || c.guard(c.files.ready(), true) == nil) && os.WriteFile(c.files.ready(), nil, 0o600) == nil
}

// follower copies the whole lines that files gain.
type follower struct {
	to    io.Writer
	guard func(path string, write bool) error
	files map[string]*followed
}

type followed struct {
	offset int64
	lines  text.Lines
}

// follow reads what a file has gained. It need not exist yet.
func (f *follower) follow(path string) {
	state := f.files[path]
	if state == nil {
		state = &followed{lines: text.Lines{Limit: headless.MaxEvent, Each: func(line []byte) {
			if bytes.HasSuffix(line, []byte("\n")) {
				_, _ = f.to.Write(line)
			}
		}}}
		f.files[path] = state
	}
	if info, err := os.Stat(path); err != nil || info.Size() <= state.offset || f.guard != nil && f.guard(path, false) != nil {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	n, _ := io.Copy(&state.lines, io.NewSectionReader(file, state.offset, 1<<62)) // The next poll tries again.
	state.offset += n
}

// screen keeps the last of what a terminal was sent.
type screen struct {
	tail  text.Tail
	moved atomic.Bool
}

func (s *screen) Write(p []byte) (int, error) {
	s.moved.Store(true)
	return s.tail.Write(p)
}

// drawn returns the characters of what a terminal was sent, with a space or a
// newline wherever the cursor was moved. Other codes, and the lines of boxes, are left out.
func drawn(sent string) string {
	var b strings.Builder
	for sent != "" {
		piece, _, size, _ := ansi.DecodeSequence(sent, ansi.NormalState, nil)
		sent = sent[size:]
		first, _ := utf8.DecodeRuneInString(piece)
		switch final := piece[len(piece)-1:]; {
		case ansi.HasCsiPrefix(piece) && strings.ContainsAny(final, "CG"):
			b.WriteByte(' ')
		case ansi.HasCsiPrefix(piece) && strings.ContainsAny(final, "ABEFH"), piece == "\r", piece == "\n":
			b.WriteByte('\n')
		case first >= ' ' && (first < '─' || first > '▟'):
			b.WriteString(piece)
		}
	}
	return b.String()
}

// text returns the words that were drawn, in the order of drawing. It is called when nothing more is written.
func (s *screen) text() string {
	var b strings.Builder
	for line := range strings.Lines(drawn(strings.ToValidUTF8(s.tail.String(), ""))) {
		line = text.Line(line)
		if line != "" {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}
