package logline

import "slices"

// isTally reports whether the line only counts tests.
func (p *parser) isTally() bool {
	return p.traits&tally != 0 && !p.compares &&
		slices.ContainsFunc(p.tokens, func(t token) bool { return t.shape == number }) &&
		!slices.ContainsFunc(p.tokens, func(t token) bool {
			return t.shape == word && !t.masked && !t.is(tally|filler|alarming|warning)
		})
}

// maskTally leaves a tally its count of failures, so that one more passing test changes nothing.
func (p *parser) maskTally() Kind {
	if p.traits&(alarming|warning) == 0 {
		return Passed
	}
	const bad = alarming | warning
	for i := range p.tokens {
		if p.tokens[i].shape != number {
			continue
		}
		label, beside := p.keyOf(i), -1
		if p.at(i+1).shape == word && !p.at(i+2).in(":=") {
			label, beside = i+1, 1
		}
		switch name := p.at(label); name.text {
		case "of", "out", "test": // "2 of 5 failed", "test 3"
		default:
			if name.is(tally|filler) && !p.at(label+beside).is(bad) {
				p.tokens[i].masked = true
			}
		}
	}
	return Alarm
}
