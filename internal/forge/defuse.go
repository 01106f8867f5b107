package forge

import (
	"regexp"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// joiner is a character that takes no room, and ends a name or a piece of markup for whatever parses it.
const joiner = "\u2060"

var (
	// closing matches a word that closes an issue, and then the reference to that issue.
	closing = regexp.MustCompile(`(?i)((?:\b|_)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?))` +
		`([\s:*_~<(\[\\]*(?:[^\]\n]*\]\()?(?:(?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d))`)
	// active matches the start of a mention, of an entity that could spell one, of HTML, and of an image.
	active = regexp.MustCompile(`@|&(?:#|\w+;)|<[!/?\pL]|!\[`)
)

// Unclosing returns s so that it closes no issue: "Fixes #7" becomes "Fixes issue #7".
func Unclosing(s string) string { return closing.ReplaceAllString(s, "$1 issue$2") }

// Defuse returns Markdown that reads as s does, but mentions nobody, closes nothing, loads no image and hides no text.
func Defuse(s string) string {
	return active.ReplaceAllStringFunc(Unclosing(text.Printable(s)), func(match string) string { return match[:1] + joiner + match[1:] })
}

// Quote returns the start of s, defused, as a block that nothing in s can reach out of.
func Quote(s string, limit int) string { return text.Head(text.Indent(Defuse(s), "> "), limit) }
