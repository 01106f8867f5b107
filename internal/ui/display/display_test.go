package display

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func environment(entries string) func(string) string {
	return func(name string) string {
		for entry := range strings.FieldsSeq(entries) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func TestWidthAndMode(t *testing.T) {
	for _, tt := range []struct {
		env         string
		flag, width int
		mode        Mode
	}{
		{"", 0, 80, Medium},
		{"COLUMNS=59", 0, 59, Compact},
		{"COLUMNS=60", 0, 60, Medium},
		{"COLUMNS=wide", 0, 80, Medium},
		{"COLUMNS=-4", 0, 80, Medium},
		{"COLUMNS=60", 99, 99, Medium},
		{"RALPH_FORCE_NARROW=off", 100, 100, Wide},
		{"RALPH_FORCE_NARROW=1 COLUMNS=200", 120, 50, Compact},
	} {
		if c := New(io.Discard, tt.flag, environment(tt.env)); c.Width() != tt.width || c.Mode() != tt.mode {
			t.Errorf("%q with --width %d: width %d, mode %d", tt.env, tt.flag, c.Width(), c.Mode())
		}
	}
}

func TestColourAndGlyphs(t *testing.T) {
	for env, want := range map[string]string{
		"":                           "◆",
		"FORCE_COLOR=1":              "\x1b[31m◆\x1b[m",
		"FORCE_COLOR=0":              "◆",
		"FORCE_COLOR=1 NO_COLOR=1":   "◆",
		"LANG=de_DE.utf8":            "◆",
		"LANG=en_US.ISO-8859-1":      "*",
		"LANG=en_US.UTF-8 LC_ALL=C":  "*",
		"LANG=C LC_CTYPE=C.UTF-8":    "◆",
		"LANG=C.UTF-8 LC_CTYPE=C ":   "*",
		"LC_ALL=POSIX FORCE_COLOR=y": "\x1b[31m*\x1b[m",
	} {
		if c := New(io.Discard, 0, environment(env)); c.Paint(Bad, c.Agent) != want {
			t.Errorf("%q: got %q, want %q", env, c.Paint(Bad, c.Agent), want)
		}
	}
}

func TestTerminalIsFollowedThroughAResize(t *testing.T) {
	master, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer terminal.Close()
	c := New(terminal, 0, environment(""))
	for _, columns := range []uint16{132, 45} {
		if err := pty.Setsize(master, &pty.Winsize{Cols: columns, Rows: 30}); err != nil {
			t.Fatal(err)
		}
		if c.Width() != int(columns) || !c.Colour {
			t.Errorf("at %d columns: width %d, colour %v", columns, c.Width(), c.Colour)
		}
	}
	if width, _ := New(terminal, 200, environment("")).Screen(); width != 45 {
		t.Errorf("the screen outgrows the terminal: %d", width)
	}
	if dumb := New(terminal, 0, environment("TERM=dumb")); dumb.Terminal() != nil || dumb.Colour {
		t.Error("a dumb terminal is drawn on")
	}
}
