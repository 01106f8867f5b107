package logline

import "slices"

// isNarration reports whether the line tells of the run and not of the fault.
func (p *parser) isNarration() bool {
	return p.isQuietRecord() || p.isStatistic() || !p.announced && p.isChore()
}

// levelReach is how many tokens into a log record its level may stand.
const levelReach = 24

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
	opening := p.tokens[:min(len(p.tokens), 4)]
	record := !p.at(0).is(timing) && slices.ContainsFunc(opening, func(t token) bool { return t.shape == stamp })
	if record || p.located || slices.ContainsFunc(p.tokens, isBadStatus) {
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

// isChore reports whether the line announces a step of a build or echoes its command.
func (p *parser) isChore() bool {
	if p.at(0).in("[") && p.at(1).shape != none && p.isShare(1) { // "[3/10] link a"
		return true
	}
	lead := p.first
	if p.at(lead + 1).joins(":[]") { // "make[1]: Entering directory"
		for lead++; lead < len(p.tokens) && p.tokens[lead].shape != word; {
			lead++
		}
	}
	verb := p.at(p.first)
	return verb.is(chore) || p.at(lead).is(chore) || p.at(0).text == "--" && lead == 1 && p.at(1).gap == 1 ||
		buildTags[verb.text] || p.traits&idle != 0 || p.isCommand()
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
