package evidence

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

var (
	// verdictLine allows what Markdown puts around the word: emphasis, a heading, a bullet, a quote, a symbol.
	verdictLine = regexp.MustCompile("(?i)^(?:[\\s#>*_`+\\pS\\pM-]|\\d+\\.\\s)*(?:(?:final|overall) )?verdict[*_`\\s]*[:：](.*)")
	// mention is the word in any other place, as in a heading with the verdict below it.
	mention   = regexp.MustCompile(`(?i)\bverdict\b(?:\W*\bis\b)?(.*)`)
	quoted    = regexp.MustCompile(`^(?:\s*>| {4}|\t)`)
	fenceLine = regexp.MustCompile("^[\\s>]*(?:(?:[-*+]|\\d+\\.)\\s+)?(```+|~~~+)(.*)")
	// remark starts what a reviewer adds to a verdict.
	remark = regexp.MustCompile(`[(\[,;:.!—–]|\s-+\s`)
)

// Verdict returns the word of the gate's that a report gives, or "" if it gives
// none. That is in its last "Verdict: WORD" line outside code fences; with no
// such line, it is a last line that holds the word alone.
//
// A wrong pass costs more than a wrong rejection. So neither a quotation nor a
// last line, which may be a test runner's, outweighs a rejection that came before.
func Verdict(gate workflows.Gate, report string) string {
	var (
		stated, rejection, last string
		isStated, underHeading  bool
	)
	for line := range prose(report) {
		last = line
		if m := verdictLine.FindStringSubmatch(line); m != nil {
			if !quoted.MatchString(line) || !slices.Contains(gate.Fail, stated) {
				stated, isStated = statedVerdict(gate, m[1]), true
			}
			continue
		}
		m := mention.FindStringSubmatch(line)
		if m != nil {
			line = m[1]
		}
		words := text.Words(line)
		if word, _ := leadingVerdict(gate, words); (m != nil || underHeading) && slices.Contains(gate.Fail, word) {
			rejection = word
		}
		underHeading = m != nil && len(words) == 0
	}
	if isStated {
		return stated
	}
	if word, rest := leadingVerdict(gate, text.Words(last)); word != "" && len(rest) == 0 {
		return cmp.Or(rejection, word)
	}
	return ""
}

// prose yields the lines that are not blank, with "" for each that belongs to a code fence.
func prose(report string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var fence string
		for line := range strings.Lines(strings.TrimPrefix(report, "\uFEFF")) {
			line = strings.TrimRightFunc(line, unicode.IsSpace)
			if line == "" {
				continue
			}
			switch m := fenceLine.FindStringSubmatch(line); {
			case m != nil && fence == "" && !strings.Contains(m[2], "`"):
				fence, line = m[1], ""
			case m != nil && fence != "" && m[2] == "" && strings.HasPrefix(m[1], fence):
				fence, line = "", ""
			case fence != "":
				line = ""
			}
			if !yield(line) {
				return
			}
		}
	}
}

// statedVerdict reads what follows "Verdict:". A passing word must stand by
// itself, unlike that of "Ready for rework" or "Ship-blocking".
func statedVerdict(gate workflows.Gate, s string) string {
	word, rest := leadingVerdict(gate, text.Words(s))
	// "PASS or FAIL" and "PASS/FAIL" repeat the choice, and make none.
	if len(rest) > 0 && rest[0] == "OR" {
		rest = rest[1:]
	}
	passes := slices.Contains(gate.Pass, word)
	if other, _ := leadingVerdict(gate, rest); other != "" && slices.Contains(gate.Pass, other) != passes {
		return ""
	}
	if !passes {
		return word
	}
	for _, clause := range remark.Split(s, -1) {
		if words := text.Words(clause); len(words) > strings.Count(word, "-")+1 || strings.Contains(clause, "?") {
			return ""
		} else if len(words) > 0 {
			break
		}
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
