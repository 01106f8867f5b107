package launch

import (
	"bytes"
	"context"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

// tapped launches a script, which has no events, and feeds what it prints as one block of text.
type tapped struct {
	agents.Launcher
	seen *observer
}

// Launch implements [agents.Launcher].
func (t tapped) Launch(ctx context.Context, p agents.Process) (agents.Exit, error) {
	sh := t.seen.shell
	stdout, stderr := &tap{feed: t.seen.feed, masker: sh.Masker}, &tap{feed: t.seen.feed, masker: sh.Masker}
	p.Stdout, p.Stderr = tee(stdout, p.Stdout), tee(stderr, p.Stderr)
	exit, err := t.Launcher.Launch(ctx, p)
	stdout.finish()
	stderr.finish()
	if sh.Job.Agent != nil && (stdout.used || stderr.used) {
		t.seen.counts.ContentBlocks++
	}
	return exit, err
}

// tap feeds one stream in whole lines, so that no secret is cut in two before it is masked.
type tap struct {
	feed   *feed
	masker secret.Masker
	held   []byte
	// skipping is set while the rest of a line is left out, and skipped counts those bytes.
	skipping bool
	skipped  int
	used     bool
}

func (t *tap) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	t.used = true
	if t.feed.drops(len(t.held) + len(p)) {
		t.held, t.skipping = t.held[:0], p[len(p)-1] != '\n'
		return len(p), nil
	}
	rest := p
	if t.skipping {
		var ended bool
		_, rest, ended = bytes.Cut(p, []byte("\n"))
		t.skipping, t.skipped = !ended, t.skipped+len(p)-len(rest)
	}
	t.held = append(t.held, rest...)
	if i := bytes.LastIndexByte(rest, '\n'); i >= 0 {
		end := len(t.held) - len(rest) + i + 1
		t.say(string(t.masker.Bytes(t.held[:end])))
		t.held = t.held[:copy(t.held, t.held[end:])]
	} else if len(t.held) > maxEntry {
		masked := t.masker.Bytes(t.held)
		end := max(0, len(masked)-t.masker.Longest()) // What follows could be the start of a secret.
		t.skipped += len(masked) - end
		t.say(string(masked[:end]) + "\n")
		t.held, t.skipping = t.held[:0], true
	}
	return len(p), nil
}

func (t *tap) say(lines string) {
	t.feed.add(protocol.OutputEntry{Kind: string(agents.Text), Text: lines, Partial: true, Omitted: t.skipped})
	t.skipped = 0
}

func (t *tap) finish() {
	if len(t.held) > 0 {
		t.say(string(t.masker.Bytes(t.held)) + "\n")
	} else if t.skipped > 0 {
		t.say("")
	}
}
