package web

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

const (
	// maxActivity is about how much of the end is sent, and maxEntry how much of one text.
	maxActivity = 512 << 10
	maxEntry    = 8 << 10
	// entryOverhead is about what an entry takes besides its text.
	entryOverhead = 200
)

func (s *server) output(ctx context.Context, w io.Writer, r *http.Request) error {
	filter, err := logFilter(r)
	if err != nil {
		return err
	}
	var end activityEnd
	if err := s.factory.Activity(ctx, filter, end.add); err != nil {
		return notFound(err)
	}
	end.closeBlock()
	return jsonview.Outputs(w, end.entries)
}

// activityEnd keeps the last of what attempts said. Consecutive printed lines
// become one entry with their end, so that a noisy check crowds out no agent's words.
type activityEnd struct {
	entries []factory.Output
	size    int
	// block stands for the printed lines that are being gathered, or is nil.
	block *factory.Output
	lines []byte
}

func (a *activityEnd) add(o factory.Output) {
	if a.block != nil && (!o.Partial || o.Step != a.block.Step || !o.Time.Equal(a.block.Time)) {
		a.closeBlock()
	}
	if !o.Partial {
		head := strings.ToValidUTF8(o.Text[:min(len(o.Text), maxEntry)], "")
		o.Omitted, o.Text = max(0, len(o.Text)-maxEntry), head
		a.keep(o)
		return
	}
	if a.block == nil {
		a.block = &o
	}
	a.lines = append(a.lines, o.Text...)
	if len(a.lines) > 2*maxEntry {
		a.trimBlock()
	}
}

func (a *activityEnd) trimBlock() {
	extra := max(0, len(a.lines)-maxEntry)
	a.block.Omitted += extra
	a.lines = a.lines[:copy(a.lines, a.lines[extra:])]
}

func (a *activityEnd) closeBlock() {
	if a.block == nil {
		return
	}
	a.trimBlock()
	a.block.Text = strings.ToValidUTF8(string(a.lines), "")
	a.keep(*a.block)
	a.block, a.lines = nil, a.lines[:0]
}

func (a *activityEnd) keep(o factory.Output) {
	a.entries, a.size = append(a.entries, o), a.size+len(o.Text)+entryOverhead
	for a.size > maxActivity {
		first := a.entries[0]
		a.entries, a.size = a.entries[1:], a.size-len(first.Text)-entryOverhead
		a.entries[0].Omitted += len(first.Text) + first.Omitted
	}
}
