package logline

import (
	"slices"
	"strings"
)

var (
	failMarks = set(`FAIL FAILED FAILURE ✕ ✗ ✘ ✖ × ❌`)
	passMarks = set(`PASS PASSED SKIP SKIPPED ✓ ✔ √ ✅`)
	// These are marks only as a line's first word.
	passWords = set(`ok OK RUN PAUSE CONT NAME Subtest`)
	operators = set(`== === ≠`)
)

// isVerdict reports whether the line names a failed test.
func (p *parser) isVerdict() bool {
	return p.isHeading() || p.at(p.first).text == "not" && p.at(p.first+1).text == "ok" || p.hasMark(failMarks)
}

// isHeading reports whether the line stands above the details of a failure, as "1) adds" does.
func (p *parser) isHeading() bool {
	return p.at(0).shape == number && p.at(1).joins(")") || p.at(0).text == "●"
}

func (p *parser) hasMark(marks map[string]bool) bool {
	for i := range p.tokens {
		// Most words are spared the look-up.
		if t := &p.tokens[i]; len(t.text) > 1 && !isLower(t.text[1]) && marks[t.text] {
			return true
		}
	}
	return false
}

// isComparison reports whether the line sets one value against another.
func (p *parser) isComparison() bool {
	if head := p.at(0).text; (head == "---" || head == "+++") && p.at(2).shape == stamp { // a diff's files, whatever their names
		return false
	}
	lead := p.at(p.first)
	label := p.at(p.first+1).in(":") || p.at(p.first+2).in(":") && lead.text != "received" // "got:", "which is:"
	if p.traits&comparing != 0 || lead.is(side) && label {
		return true
	}
	for i := 1; i < len(p.tokens)-1; i++ {
		t := &p.tokens[i]
		if t.text == "be" && (p.tokens[i-1].text == "should" || p.tokens[i-1].text == "must") {
			return true
		}
		if t.shape == mark && t.gap > 0 && (t.text == "!" && p.tokens[i+1].text[0] == '=' || operators[t.text] && i > 1 && p.tokens[i+1].gap > 0) {
			return true
		}
	}
	return false
}

func (p *parser) startsDiff() bool {
	i := 0
	if p.at(0).text == "E" || p.at(0).text == "#" { // a runner's margin
		i++
	}
	return p.at(i).in("+-") && len(p.tokens) > i+1
}

// kind classifies the line, once its noise is masked.
func (p *parser) kind(meter bool) Kind {
	troubled := p.traits&(alarming|crash) != 0
	switch {
	case meter:
		return Progress
	case p.isDecoration(), p.isDump():
		return Decoration
	case p.isTally():
		return p.maskTally()
	case p.verdict:
		return Finding
	case p.isPass():
		return Passed
	case p.traits&waits != 0 && !p.compares && p.traits&crash == 0 && p.isWaiting():
		if p.located && !p.Stalled { // it may be a test's complaint
			return Plain
		}
		return Waiting
	case p.isDiagnostic():
		return Finding
	case p.compares:
		return Value
	case troubled:
		return Alarm
	case p.traits&warning != 0:
		return Plain
	case p.isInfo(), p.isStatistic():
		return Info
	case p.isChore():
		return Chore
	default:
		return Plain
	}
}

// isDecoration reports whether the line has nothing but marks and noise.
func (p *parser) isDecoration() bool {
	return !p.verdict && !slices.ContainsFunc(p.tokens, func(t token) bool { return t.shape != mark && !t.masked })
}

// isDump reports whether the line is an address and the bytes there, which shift with it.
func (p *parser) isDump() bool {
	const minBytes = 8
	if address := p.at(p.first); !address.masked || !p.at(p.first+1).joins(":") {
		return false
	}
	rest := p.tokens[p.first+2:]
	return len(rest) >= minBytes && !slices.ContainsFunc(rest, func(t token) bool {
		return t.shape != mark && (len(t.text) != 2 || !all(t.text, isHex))
	})
}

func (p *parser) isPass() bool {
	lead, next := p.at(p.first), p.at(p.first+1)
	if passWords[lead.text] && (lead.text == "Subtest" || !next.in(":=,")) || passMarks[lead.text] ||
		passMarks[p.at(0).text] || !p.compares && p.hasMark(passMarks) {
		return true
	}
	end := len(p.tokens) - 1
	return p.at(end).text == "ok" && strings.HasPrefix(p.at(end-1).text, "..")
}

// isDiagnostic reports whether the line is a place in a file and then a message.
func (p *parser) isDiagnostic() bool {
	i := p.first + 2
	if !p.located || p.first > 2 || !p.at(i-1).joins(":(") || !p.at(i).masked {
		return false
	}
	for p.at(i).masked || p.at(i).joins(",)") {
		i++
	}
	return p.at(i).joins(":") && p.at(i+1).shape != none
}

// levelReach is how many tokens into a log record its level may stand.
const levelReach = 24

func (p *parser) isInfo() bool {
	if p.traits&quietLevel == 0 || slices.ContainsFunc(p.tokens, isBadStatus) {
		return false
	}
	for i := range min(len(p.tokens), levelReach) {
		if t := &p.tokens[i]; t.is(quietLevel) && (all(t.text, isUpper) || p.at(i-1).in(`["=`)) {
			return true
		}
	}
	return false
}

// isStatistic reports whether the line is about the run itself: how long it
// took, or its seed. Whatever else it says is likely to vary too. A log record
// is not such a line, nor is the message that an error has just announced.
func (p *parser) isStatistic() bool {
	return (p.measured && !p.announced || p.traits&seeded != 0) && !p.located &&
		!slices.ContainsFunc(p.tokens[:min(len(p.tokens), 4)], func(t token) bool { return t.shape == stamp && !p.at(0).is(timing) }) &&
		!slices.ContainsFunc(p.tokens, isBadStatus)
}

// isAsideLine reports whether the first word that tells how grave the line is makes light of it.
func (p *parser) isAsideLine() bool {
	if p.located && (p.at(0).text == "at" || p.at(0).text == "File") { // a frame
		return true
	}
	for i := range min(len(p.tokens), levelReach) {
		t := &p.tokens[i]
		if t.is(alarming|comparing|crash) || p.verdict {
			return false
		}
		if t.is(warning|quietLevel) && p.traits&crash == 0 || t.text == "note" {
			return true
		}
	}
	return false
}

// isBadStatus reports whether t may be an HTTP error's status.
func isBadStatus(t token) bool {
	return !t.masked && len(t.text) == 3 && (fits(t.text, "400") && t.text <= "431" || fits(t.text, "500") && t.text <= "511")
}
