// Package display decides how wide, how colourful and in which glyphs things
// are shown. One [Context] is passed to every renderer.
package display

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// Mode is how much room there is.
type Mode int

// The modes: under 60 columns, up to 99, and from 100.
const (
	Compact Mode = iota
	Medium
	Wide
)

const (
	mediumFrom, wideFrom = 60, 100
	// narrowWidth is the most under RALPH_FORCE_NARROW.
	narrowWidth                 = 50
	defaultWidth, defaultHeight = 80, 24
	leastWidth, mostWidth       = 20, 1000
)

// Context is safe for concurrent use.
type Context struct {
	Glyphs
	Colour bool
	// Dedup leaves out a line that repeats the line before it.
	Dedup bool
	// Checkpoints reports how far a long block has come.
	Checkpoints bool
	// Summary gives a condensed block a headline, and AISummary a model's summary.
	Summary, AISummary bool

	narrow bool
	// width is 0 to follow the terminal, which is nil if the output is not a terminal.
	width    int
	terminal *os.File
}

// New returns the context for an output. Width is the operator's choice, or 0.
func New(out io.Writer, width int, getenv func(string) string) *Context {
	on := func(name string, byDefault bool) bool {
		value := strings.ToLower(strings.TrimSpace(getenv(name)))
		return value == "" && byDefault || value != "" && !slices.Contains([]string{"0", "false", "no", "off"}, value)
	}
	columns, _ := strconv.Atoi(getenv("COLUMNS")) // What is no number is no width.
	c := &Context{
		Glyphs:      unicodeGlyphs,
		Dedup:       on("RALPH_STREAMING_DEDUP", true),
		Checkpoints: on("RALPH_STREAMING_CHECKPOINTS", false),
		Summary:     on("RALPH_LONG_CONTENT_SUMMARY", true),
		AISummary:   on("RALPH_LONG_CONTENT_AI_SUMMARY", false),
		narrow:      on("RALPH_FORCE_NARROW", false),
		width:       cmp.Or(width, max(0, columns)),
	}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && getenv("TERM") != "dumb" {
		c.terminal = f
	}
	c.Colour = getenv("NO_COLOR") == "" && on("FORCE_COLOR", c.terminal != nil)
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	if locale != "" && !strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") {
		c.Glyphs = asciiGlyphs
	}
	return c
}

// Terminal returns the output if it is a terminal that can move its cursor, or nil.
func (c *Context) Terminal() *os.File { return c.terminal }

// Width returns the columns to lay text out for, as of now.
func (c *Context) Width() int {
	width := c.width
	if width == 0 {
		width, _ = c.measure()
	}
	if c.narrow {
		width = min(width, narrowWidth)
	}
	return min(max(width, leastWidth), mostWidth)
}

// Screen returns the room for what is drawn in place, which must not outgrow the terminal.
func (c *Context) Screen() (width, height int) {
	width, height = c.measure()
	if c.terminal == nil {
		return c.Width(), height
	}
	return min(width, c.Width()), height
}

func (c *Context) measure() (width, height int) {
	if c.terminal != nil {
		width, height, _ = term.GetSize(int(c.terminal.Fd())) // A terminal may not know its size.
	}
	return cmp.Or(max(0, width), defaultWidth), cmp.Or(max(0, height), defaultHeight)
}

// Mode follows from the width.
func (c *Context) Mode() Mode {
	switch width := c.Width(); {
	case width < mediumFrom:
		return Compact
	case width < wideFrom:
		return Medium
	default:
		return Wide
	}
}
