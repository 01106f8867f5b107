package tui

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// footer keeps some rows under all that is written to a terminal.
//
// The cursor rests on a blank row above them, and is never hidden. So one
// sequence erases them however a resize has folded them, and a process that is
// killed leaves the terminal fit for use.
type footer struct {
	terminal io.Writer

	mu   sync.Mutex
	rows []string
	// drawing is what draws the rows, and "" if there are none.
	drawing string
}

// set replaces the rows, which must be fewer and narrower than the terminal's.
func (f *footer) set(rows []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Equal(rows, f.rows) {
		return
	}
	f.rows, f.drawing = rows, ""
	if len(rows) == 0 {
		_, _ = io.WriteString(f.terminal, "\r"+ansi.EraseScreenBelow)
		return
	}
	const next = ansi.EraseLineRight + "\r\n"
	f.drawing = ansi.ResetModeAutoWrap + "\r" + next + strings.Join(rows, next) + ansi.EraseScreenBelow +
		ansi.CursorUp(len(rows)) + "\r" + ansi.SetModeAutoWrap
	_, _ = io.WriteString(f.terminal, f.drawing)
}

// above writes whole lines to one of the terminal's streams.
type above struct {
	footer *footer
	stream io.Writer
}

func (a above) Write(p []byte) (int, error) {
	a.footer.mu.Lock()
	defer a.footer.mu.Unlock()
	if a.footer.drawing == "" {
		return a.stream.Write(p)
	}
	if _, err := io.WriteString(a.stream, "\r"+ansi.EraseScreenBelow+string(p)+a.footer.drawing); err != nil {
		return 0, err
	}
	return len(p), nil
}
