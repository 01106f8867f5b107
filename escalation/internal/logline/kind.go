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
	// Most words are spared the look-up.
	return slices.ContainsFunc(p.tokens, func(t token) bool { return len(t.text) > 1 && !isLower(t.text[1]) && marks[t.text] })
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
	case p.isStep():
		return Step
	case p.isNarration():
		return Narration
	default:
		return Plain
	}
}

// isDecoration reports whether the line has nothing but marks and noise, or heads a hunk of a diff.
func (p *parser) isDecoration() bool {
	return p.at(0).text == "@@" && p.at(1).in("-") || !p.verdict && !slices.ContainsFunc(p.tokens, func(t token) bool { return t.shape != mark && !t.masked })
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
