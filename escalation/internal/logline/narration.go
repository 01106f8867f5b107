package logline

import (
	"slices"
	"strings"
)

// isNarration reports whether the line tells of the run and not of the fault.
func (p *parser) isNarration() bool {
	return p.isQuietRecord() || p.isStatistic() || p.isThreadHeading() || !p.announced && (p.isChore() || p.isAdvice())
}

// How many tokens into a log record its time and its level may stand.
const (
	stampReach = 5
	levelReach = 24
)

// isQuietRecord reports whether the line is logged below the level of a warning.
func (p *parser) isQuietRecord() bool {
	if p.traits&quietLevel == 0 || slices.ContainsFunc(p.tokens, isBadStatus) {
		return false
	}
	for i := range min(len(p.tokens), levelReach) {
		if t := &p.tokens[i]; t.is(quietLevel) && (isUpper(t.text[len(t.text)-1]) || p.at(i-1).in(`["=`)) {
			return true
		}
	}
	return false
}

// isStatistic reports whether the line gives a measure of the run, or its seed.
// Whatever else such a line says is likely to vary too. A log record is not
// one, nor is a line in the report of a failure.
func (p *parser) isStatistic() bool {
	if p.stamped && !p.at(0).is(timing) || p.located || slices.ContainsFunc(p.tokens, isBadStatus) {
		return false
	}
	return p.traits&seeded != 0 || !p.detail && p.measured || p.isFileRow()
}

// isFileRow reports whether the line is a source file and figures about it, as in a table of coverage.
func (p *parser) isFileRow() bool {
	const minTokens = 5
	return len(p.tokens) >= minTokens && isSourceFile(p.at(0).text) && p.at(1).gap > 0 &&
		!slices.ContainsFunc(p.tokens[1:], func(t token) bool { return t.shape != mark && !isNumeric(t.text) })
}

// isThreadHeading reports whether the line stands above a thread's stack. What
// the thread was doing just then is down to the scheduler.
func (p *parser) isThreadHeading() bool {
	if p.traits&actor == 0 || !p.at(len(p.tokens)-1).in(":") {
		return false
	}
	blocked := p.at(len(p.tokens) - 2).in("]") // "[chan send]:" is why it hangs
	return !blocked && slices.ContainsFunc(p.tokens, func(t token) bool { return t.masked })
}

// isAdvice reports whether the line is a hint that points at no code.
func (p *parser) isAdvice() bool {
	lead := p.at(0).text
	return (lead == "note" || lead == "Note" || lead == "hint") && p.at(1).joins(":") && !p.located
}

// isStep reports whether the line announces a step of a build, or that there was none to take.
func (p *parser) isStep() bool {
	last := len(p.tokens) - 1
	counted := p.isCounted() && (p.at(4).is(chore) || p.at(3).is(chore))                                  // [3/10] Building a
	task := p.at(last-1).in(":") && p.at(last).gap == 0 && (p.at(0).joins(":") || p.at(1).text == "Task") // :app:compile
	probe := p.at(0).text == "--" && p.first == 1 && p.at(1).gap == 1                                     // -- Found zlib
	return !p.announced && (counted || task || probe || p.traits&idle != 0 || p.leadsWith(building) || buildTags[p.at(p.first).text])
}

// isChore reports whether the line says what the run is doing, or echoes a command.
func (p *parser) isChore() bool {
	verb := p.at(0).text
	gerund := !p.detail && strings.HasSuffix(verb, "ing") && isUpper(verb[0]) && p.at(1).shape == word
	return gerund || p.isCounted() || p.leadsWith(chore) || p.isCommand()
}

// isCounted reports whether the line begins like "[3/10]" or "[ 30%]".
func (p *parser) isCounted() bool { return p.at(0).in("[") && len(p.tokens) > 1 && p.isShare(1) }

// leadsWith reports whether the first word has one of the traits, or the first
// after a program's name, as in "make[1]: Entering directory".
func (p *parser) leadsWith(traits trait) bool {
	lead := p.first
	if p.at(lead + 1).joins(":[]") {
		for lead++; lead < len(p.tokens) && p.tokens[lead].shape != word; {
			lead++
		}
	}
	return p.at(p.first).is(traits) || p.at(lead).is(traits)
}

// buildTags stand before the file that a step makes, as in "CC a.o".
var buildTags = set(`CC CXX CPP LD CCLD CXXLD AR AS GEN LINK INSTALL`)

// isCommand reports whether the line is a program with flags, or with a flag and a file.
func (p *parser) isCommand() bool {
	flags := 0
	for i := 1; i < len(p.tokens)-1; i++ {
		if t, next := &p.tokens[i], &p.tokens[i+1]; t.text[0] == '-' && t.gap > 0 && next.gap == 0 && next.shape == word {
			flags++
		}
	}
	file := slices.ContainsFunc(p.tokens[1:], func(t token) bool { return hasExtension(t.text) })
	return p.first == 0 && !p.at(1).joins(":") && (flags >= 2 || flags == 1 && file && !p.detail)
}

// isBadStatus reports whether t may be an HTTP error's status.
func isBadStatus(t token) bool {
	return !t.masked && len(t.text) == 3 && (fits(t.text, "400") && t.text <= "431" || fits(t.text, "500") && t.text <= "511")
}
