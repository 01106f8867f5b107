package launch

import (
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// batchDelay and maxBatch bound how fast a job's output is sent. Even with
	// every byte escaped, a batch fits in one message.
	batchDelay = 50 * time.Millisecond
	maxBatch   = 96 << 10
	// maxEntry bounds one text, and entrySize stands for the rest of an entry.
	maxEntry  = 32 << 10
	entrySize = 100
)

// feed passes what a job says on to those who follow it. What comes faster
// than it is sent is dropped and counted, so the job never waits.
type feed struct {
	job protocol.JobID
	// send reports whether the batch went out.
	send func(protocol.Batch) bool

	// sending keeps batches in order.
	sending sync.Mutex

	mu      sync.Mutex
	pending []protocol.OutputEntry
	size    int
	omitted int
	timer   *time.Timer // nil unless a flush is due
	flushed bool
}

// observe takes an agent's event, which has been masked.
func (f *feed) observe(e agents.Event) {
	f.add(protocol.OutputEntry{Kind: string(e.Kind), Text: e.Text, Tool: text.Head(e.Tool, maxActivityLine), Failed: e.Failed, Usage: e.Usage})
}

func (f *feed) add(s protocol.OutputEntry) {
	if f.drops(len(s.Text)) {
		return
	}
	if extra := len(s.Text) - maxEntry; extra > 0 {
		s.Text = strings.ToValidUTF8(s.Text[:maxEntry/2]+"\n"+s.Text[maxEntry/2+extra:], "")
		s.Omitted += extra
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s.Time, s.Omitted, f.omitted = time.Now(), s.Omitted+f.omitted, 0
	f.size += len(s.Text) + len(s.Tool) + entrySize
	f.pending = append(f.pending, s)
	if f.timer == nil {
		f.timer = time.AfterFunc(batchDelay, func() { f.flush(false) })
	}
}

// drops reports whether the batch is full, and if so counts n bytes as omitted.
func (f *feed) drops(n int) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.size < maxBatch {
		return false
	}
	f.omitted += n
	return true
}

func (f *feed) flush(last bool) {
	f.sending.Lock()
	defer f.sending.Unlock()
	f.mu.Lock()
	entries, whole := joinLines(f.pending), last && !f.flushed
	if n := len(entries); n > 0 {
		entries[n-1].Omitted += f.omitted
		f.omitted, f.flushed = 0, true
		f.timer.Stop()
	}
	f.pending, f.size, f.timer = nil, 0, nil
	f.mu.Unlock()

	if whole && len(entries) == 1 {
		entries[0].Partial = false
	}
	if len(entries) == 0 || f.send == nil || f.send(protocol.Batch{Job: f.job, Entries: entries}) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range entries {
		f.omitted += len(s.Text) + s.Omitted
	}
}

// joinLines makes one entry of a script's consecutive entries.
func joinLines(entries []protocol.OutputEntry) (joined []protocol.OutputEntry) {
	for _, s := range entries {
		if n := len(joined) - 1; n >= 0 && s.Partial && joined[n].Partial {
			joined[n].Text += s.Text
			joined[n].Omitted += s.Omitted
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
