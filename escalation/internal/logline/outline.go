package logline

import (
	"regexp"
	"strings"
	"unicode"
)

// warningCount matches the part of a tally that counts warnings.
var warningCount = regexp.MustCompile(`, \d+ warnings?`)

// outline returns the essence without what may be noise though nothing says so.
// A line that tells of a failure, or belongs to its report, keeps it all.
func (p *parser) outline(l Line) string {
	switch {
	case l.Kind == Alarm && p.traits&warning != 0 && (p.isTally() || strings.Contains(l.Essence, " failed, ")):
		return warningCount.ReplaceAllString(l.Essence, "")
	case l.Kind > Plain && !l.Aside:
		return withoutMessage(l.Essence)
	case l.Kind > Alarm, p.compares, p.detail && !p.stamped, l.Kind < Plain && !p.isQuietRecord():
		return l.Essence
	}
	figures := p.first < 0 && len(p.tokens) > 2 // a row in a table of measures
	record := p.stamped || figures || p.isQuietRecord()
	changed := false
	for i := range p.tokens {
		if t := &p.tokens[i]; !t.masked && !isCopula(p.at(i-1).text) && t.mayBeNoise(record) {
			t.masked, changed = true, true
		}
	}
	if changed {
		return withoutDots(p.essence())
	}
	return withoutDots(l.Essence)
}

// withoutMessage cuts a summary such as "FAILED a.py::b - why" down to the test.
// It repeats the test's message only as far as the terminal's width lets it.
func withoutMessage(s string) string {
	test, _, _ := strings.Cut(s, " - ")
	summary := (strings.HasPrefix(s, "FAILED ") || strings.HasPrefix(s, "ERROR ")) && strings.Contains(test, "::")
	if summary && strings.Count(test, "[") == strings.Count(test, "]") {
		return test
	}
	return s
}

// withoutDots drops the row of dots that a test's own line was printed onto, as in "..F.saved".
func withoutDots(s string) string {
	row := s[:len(s)-len(strings.TrimLeft(s, ".FES"))]
	if rest := s[strings.LastIndexByte(row, '.')+1:]; rest != "" && rest[0] != '/' {
		return rest
	}
	return s
}

// mayBeNoise reports whether the token looks random. In a log record,
// a long number, a fraction or a word with digits inside will do.
func (t *token) mayBeNoise(record bool) bool {
	if t.shape == number {
		return record && (isLongNumber(t.text) || strings.Contains(t.text, "."))
	}
	const minLen = 6
	if t.shape != word || len(t.text) < minLen || !t.digits && !hasUpper(t.text[1:]) {
		return false
	}
	for part := range strings.FieldsFuncSeq(t.text, isSeparator) {
		stem := strings.TrimRight(part, "0123456789")
		if len(part) >= minLen && (looksGenerated(part) || record && hasDigit(stem)) || record && isLongNumber(part[len(stem):]) {
			return true
		}
	}
	return false
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// isLongNumber reports whether s has more digits than a count or a status usually has.
func isLongNumber(s string) bool { return digitsLen(s) >= 4 && s[0] != '0' }
