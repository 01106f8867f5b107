package headless

import (
	"strings"
	"unicode"
)

// NoCommand returns a prompt in a form that an agent's interface cannot take
// for one of its own commands, which a slash or the like begins.
func NoCommand(prompt string) string {
	if start := strings.TrimLeftFunc(prompt, blank); start == "" || strings.ContainsAny(start[:1], "/!&") {
		return "Your task:\n\n" + prompt
	}
	return prompt
}

// blank is what JavaScript trims.
func blank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }
