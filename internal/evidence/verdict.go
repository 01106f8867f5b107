package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

var (
	// verdictLine allows what Markdown puts around the word: emphasis, a heading, a bullet, a quote.
	verdictLine = regexp.MustCompile("(?i)^(?:[\\s#>*_`+-]|\\d+\\.\\s)*(?:(?:final|overall) )?verdict[*_`\\s]*[:：](.*)")
	fenceLine   = regexp.MustCompile("^[\\s>]*(?:(?:[-*+]|\\d+\\.)\\s+)?(```+|~~~+)(.*)")
)

// Verdict returns the word of the gate's that a report gives, or "" if it gives
// none. That is in its last "Verdict: WORD" line outside code fences; with no
// such line, it is a last line that holds the word alone.
func Verdict(gate workflows.Gate, report string) string {
	var (
		fence, last string
		stated      *string
	)
	for line := range strings.Lines(strings.TrimPrefix(report, "\uFEFF")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		last = ""
		switch m := fenceLine.FindStringSubmatch(line); {
		case m != nil && fence == "" && !strings.Contains(m[2], "`"):
			fence = m[1]
		case m != nil && fence != "" && m[2] == "" && strings.HasPrefix(m[1], fence):
			fence = ""
		case fence == "":
			if last = line; verdictLine.MatchString(line) {
				stated = &verdictLine.FindStringSubmatch(line)[1]
			}
		}
	}
	if stated == nil {
		if word, rest := leadingVerdict(gate, text.Words(last)); len(rest) == 0 {
			return word
		}
		return ""
	}
	word, rest := leadingVerdict(gate, text.Words(*stated))
	// "PASS or FAIL" and "PASS/FAIL" repeat the choice, and make none.
	if len(rest) > 0 && rest[0] == "OR" {
		rest = rest[1:]
	}
	if other, _ := leadingVerdict(gate, rest); other != "" && slices.Contains(gate.Pass, other) != slices.Contains(gate.Pass, word) {
		return ""
	}
	return word
}

// leadingVerdict returns the longest of the gate's verdicts that words start with, and what follows it.
func leadingVerdict(gate workflows.Gate, words []string) (verdict string, rest []string) {
	for _, known := range slices.Concat(gate.Pass, gate.Fail) {
		parts := strings.Split(known, "-")
		if len(known) > len(verdict) && len(words) >= len(parts) && slices.Equal(words[:len(parts)], parts) {
			verdict, rest = known, words[len(parts):]
		}
	}
	return verdict, rest
}
