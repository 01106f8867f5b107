package display

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Cells returns how many columns a line takes.
func Cells(line string) int { return ansi.StringWidth(line) }

// Fit cuts a line down to a width, and marks the cut.
func (c *Context) Fit(line string, width int) string {
	return ansi.Truncate(line, max(0, width), c.Ellipsis)
}

// Pad is Fit, with spaces to fill the width.
func (c *Context) Pad(line string, width int) string {
	line = c.Fit(line, width)
	return line + strings.Repeat(" ", max(0, width-Cells(line)))
}

// Wrap breaks a line into some that fit a width, between words where it can.
func Wrap(line string, width int) []string {
	if len(line) <= width {
		return []string{line}
	}
	return strings.Split(ansi.Wrap(line, max(2, width), ""), "\n")
}

// Lines returns the lines of anyone's text that are not blank, safe to show.
func Lines(s string) (lines []string) {
	for line := range strings.Lines(text.Printable(s)) {
		line = strings.TrimRight(strings.ReplaceAll(line, "\t", "    "), " \n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
