package headless

import (
	"context"
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	maxStderr     = 2 << 10
	maxStderrLine = 64 << 10
)

// watcher feeds a stream, and stops its CLI when the stream's state calls for that.
type watcher struct {
	stream  Stream
	refusal *regexp.Regexp
	// heartbeat is as in [CLI]. The other lines go to log.
	heartbeat string
	log       io.Writer

	mu       sync.Mutex
	stop     func()
	overstay *time.Timer
	stderr   text.Tail
	// refused is the first line that refusal matched.
	refused string
}

func (w *watcher) launch(ctx context.Context, launcher agents.Launcher, p agents.Process) (agents.Exit, error) {
	ctx, w.stop = context.WithCancel(ctx)
	defer w.stop()
	w.overstay = time.AfterFunc(Linger, w.stop)
	w.overstay.Stop()
	defer w.overstay.Stop()
	w.stderr.Limit = maxStderr

	stdout, stderr := w.lines(MaxEvent, w.stream.Read), w.lines(maxStderrLine, w.readStderr)
	defer stdout.Flush()
	defer stderr.Flush()
	p.Stdout, p.Stderr = stdout, stderr
	if w.heartbeat != "" {
		filter := &lineFilter{prefix: []byte(w.heartbeat), to: io.MultiWriter(stdout, w.log)}
		defer filter.flush()
		p.Stdout, p.Protocol = filter, true
	}
	return launcher.Launch(ctx, p)
}

func (w *watcher) lines(limit int, read func([]byte)) *text.Lines {
	return &text.Lines{Limit: limit, Each: func(line []byte) {
		w.mu.Lock()
		defer w.mu.Unlock()
		before := w.stream.State()
		if before == Stuck {
			return // What it says while it is being stopped would hide the cause.
		}
		read(line)
		switch w.stream.State() {
		case before:
		case Stuck:
			w.stop()
		case Working:
			w.overstay.Stop() // A background task can start another turn.
		case Finished:
			w.overstay.Reset(Linger)
		case Waiting:
			w.overstay.Reset(Patience)
		}
	}}
}

func (w *watcher) readStderr(line []byte) {
	if reader, ok := w.stream.(StderrReader); ok && reader.ReadStderr(line) {
		return
	}
	_, _ = w.stderr.Write(line)
	if w.refused == "" && w.refusal.Match(line) {
		w.refused = text.Line(text.Head(string(line), maxStderr))
	}
}
