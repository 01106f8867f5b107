package logline

import (
	"slices"
)

var operators = set(`== === ≠`)

// isComparison reports whether the line sets one value against another.
func (p *parser) isComparison() bool {
	if head := p.at(0).text; (head == "---" || head == "+++") && p.at(2).shape == stamp { // a diff's files, whatever their names
		return false
	}
	lead := p.at(p.first)
	label := p.at(p.first+1).in(":") || p.at(p.first+2).in(":") && lead.text != "received" && lead.text != "found" // "got:", "which is:"
	if lead.is(side) && label {
		return true
	}
	for i := range p.tokens {
		if p.comparesAt(i) {
			return true
		}
	}
	return false
}

// comparesAt reports whether token i is a word or an operator that compares.
func (p *parser) comparesAt(i int) bool {
	t, before, after := &p.tokens[i], p.at(i-1), p.at(i+1)
	switch {
	case t.is(comparing): // but not in "3 tests, 1 as expected"
		return p.traits&tally == 0 || before.text != "as"
	case t.is(matching):
		return before.text == "not" || before.text == "to"
	case t.text == "be":
		return before.text == "should" || before.text == "must"
	case t.shape != mark || t.gap == 0 || i == 0 || after.shape == none:
		return false
	default:
		return t.in("!") && after.text[0] == '=' || t.in("<") && after.joins(">") || operators[t.text] && i > 1 && after.gap > 0
	}
}

// labelsNext reports whether the line leaves its value to the next, as "Expected:" does.
func (p *parser) labelsNext() bool {
	last := len(p.tokens) - 1
	end := p.at(last)
	return p.compares && (end.in(":") || end.text == "was" || end.is(matching) || last == 0 && end.is(comparing))
}

func (p *parser) startsDiff() bool {
	i := 0
	if p.at(0).text == "E" || p.at(0).text == "#" { // a runner's margin
		i++
	}
	return p.at(i).in("+-") && len(p.tokens) > i+1
}

// explainsValue reports whether the line only tells where a compared value came from.
func (p *parser) explainsValue() bool {
	return slices.ContainsFunc(p.tokens[:min(len(p.tokens), 3)], func(t token) bool { return t.text == "where" || t.text == "and" })
}

// isValue reports whether token i may be one of the values that the line compares.
func (p *parser) isValue(i int) bool {
	before := p.at(i - 1).text
	return p.compares && before != "at" && before != "in" && before != "after" || p.isResult(i)
}

// isResult reports whether token i is what a call gave, as in "a.go:3: f(1) = 2s".
func (p *parser) isResult(i int) bool {
	if p.at(i - 1).in(`"'`) {
		i--
	}
	return p.located && p.at(i-2).in(")") && (p.at(i-1).in("=") && p.at(i).gap > 0 || p.at(i-1).text == "returned")
}

// isCited reports whether token i is quoted as an error's bad input, or with no key in a failure's report.
func (p *parser) isCited(i int) bool {
	quote := p.at(i - 1)
	inSentence := p.traits&alarming != 0 && (p.at(i-2).shape == word || p.at(i-3).shape == word)
	return quote.in(`'"`) && (quote.gap > 0 && inSentence || p.detail && p.tokens[i].gap == 0 && !p.at(i-2).in(`:=\`))
}

// isStated reports whether token i is what a sentence finds fault with, as in
// "wrong delay: 2s" or "the delay was 2s".
func (p *parser) isStated(i int) bool {
	if p.isResult(i) {
		return true
	}
	if isCopula(p.at(i - 1).text) {
		return !p.at(i-2).is(timing|ofRun) && (p.detail || p.tokens[i].shape != stamp)
	}
	if p.tokens[i].shape == stamp { // "invalid time 25:00"
		return p.at(i-1).is(timing) && p.at(i-2).is(faulting)
	}
	return p.at(i-1).is(faulting) || p.at(i-2).is(faulting) || p.at(i-3).is(faulting)
}

func isCopula(word string) bool { return word == "is" || word == "was" }
