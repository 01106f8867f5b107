package logline

import (
	"regexp"
	"slices"
	"strings"
)

// maskStamp masks date or time i, with the names and numbers of the calendar around it.
func (p *parser) maskStamp(i int) {
	dateOnly := !strings.ContainsAny(p.tokens[i].text, ":T") && !p.at(i+1).digits && p.at(i+2).shape != stamp
	stated := p.isCited(i) || p.isStated(i) || dateOnly && p.traits&alarming != 0
	if (stated || p.isValue(i)) && !p.opensRecord(i) {
		return
	}
	p.tokens[i].masked = true
	for _, step := range [...]int{-1, 1} {
		for j := i + step; j >= 0 && j < len(p.tokens) && !p.tokens[j].masked && p.isCalendar(j); j += step {
			p.tokens[j].masked = true
		}
	}
	// A monotonic reading may follow, as in "m=+0.000012".
	for j := i + 1; j < i+3; j++ {
		if p.at(j).text == "m" && p.at(j+1).joins("=") && p.at(j+3).shape == number {
			p.tokens[j+3].masked = true
		}
	}
}

// opensRecord reports whether stamp i is that of the log record itself.
func (p *parser) opensRecord(i int) bool {
	const reach = 8
	alone := p.first < 0 && p.labelled || i == 1 && p.at(0).in(`'"`)
	if i > reach || alone || isCopula(p.at(i+1).text) || p.diffLines == diffReach && p.startsDiff() {
		return false
	}
	for j := range i {
		if t := &p.tokens[j]; t.shape == word && !t.is(timing|calendar|quietLevel|warning) && t.text != "ERROR" {
			return false
		}
	}
	return true
}

func (p *parser) isCalendar(i int) bool {
	switch t := &p.tokens[i]; {
	case t.shape == number:
		year := len(t.text) == 4 && fits(t.text, "2000") && t.text[1] == '0'
		return len(t.text) <= 2 && (p.at(i-1).is(calendar) || p.at(i+1).is(calendar)) ||
			year && (p.at(i-1).is(calendar) || p.at(i-2).is(calendar) || p.at(i-3).is(calendar))
	case t.in(","):
		return p.at(i-1).is(calendar) || p.at(i-2).is(calendar)
	default:
		return t.is(calendar) || len(t.text) == 5 && i == 0 && fits(t.text, "a0000") // E1225
	}
}

// maskMeasure reports whether token i is a duration, a rate or a size that
// was measured in passing. It masks a unit that stands apart.
func (p *parser) maskMeasure(i int) bool {
	t := &p.tokens[i]
	if !isDigit(t.text[0]) {
		return fits(t.text, "PT0") && !p.compares // ISO 8601
	}
	if p.isBareSeconds(i) || p.isPhase(i) {
		return true
	}
	end, unit := i, t.text[numberLen(t.text):]
	traits := traitsOf(unit)
	if next := p.at(i + 1); t.shape == number && next.shape == word {
		end, unit, traits = i+1, next.text, next.traits
	}
	switch {
	case isRate(unit):
	case traits&timeUnit != 0 || isDuration(t.text):
		if p.isCited(i) || (p.compares || p.verdict || p.isStated(i)) && !p.isAside(i, end) {
			return false
		}
		if p.at(i - 1).in("<") {
			p.tokens[i-1].masked = true
		}
		if t.shape == word {
			end = i
		}
	case traits&sizeUnit != 0 && !p.compares && (p.traits&alarming == 0 || p.at(p.keyOf(i)).is(timing)):
	default:
		return false
	}
	if end > i && (traits&(timeUnit|sizeUnit) != 0 || isRate(unit)) {
		p.tokens[end].masked = true
	}
	return true
}

// isBareSeconds reports whether token i is a duration with no unit beside it: a
// fraction after "in" or in brackets of its own.
func (p *parser) isBareSeconds(i int) bool {
	t, before := &p.tokens[i], p.at(i-1)
	if t.shape != number || p.compares || !strings.Contains(t.text, ".") || p.at(i+1).shape == word {
		return false
	}
	bracketed := before.in("(") && before.gap > 0 && p.at(i+1).joins(")")
	fine := len(t.text)-digitsLen(t.text) > len(".000")
	return before.text == "in" || bracketed && (p.at(i+2).is(timeUnit) || fine && !p.detail && p.traits&alarming == 0)
}

// isPhase reports whether token i is a fraction among others that share one unit
// of time at the end of their brackets, as in "(3.1=setup[2.5]+cmd[0.6] seconds)".
func (p *parser) isPhase(i int) bool {
	const reach = 32
	if t := &p.tokens[i]; t.shape != number || p.compares || !strings.Contains(t.text, ".") {
		return false
	}
	after := p.tokens[i:min(len(p.tokens), i+reach)]
	end := i + slices.IndexFunc(after, func(t token) bool { return t.in("()") })
	return end > i+2 && p.at(end).in(")") && p.at(end-1).is(timeUnit) && p.at(end-2).in("]")
}

// isAside reports whether the duration from token i to end tells how long a
// test took, on a line where one might also be a value or part of a name.
func (p *parser) isAside(i, end int) bool {
	before, after := p.at(i-1), p.at(end+1)
	switch {
	case before.in("([") && after.in(")],"):
		return before.gap > 0
	case p.verdict && !p.compares && strings.Contains(p.tokens[i].text, "."):
		return true
	case p.at(i-1).joins("=") && p.at(i-2).is(timing) && p.explainsValue(): // "where 1 = <Result duration=0.05s>.code"
		return true
	case before.text == "in" || p.at(p.keyOf(i)).is(ofRun) || before.text == "after" || p.at(p.keyOf(i)).is(timing) && !p.compares:
		return true
	default:
		return p.verdict && !p.isHeading() && !after.in("(") && after.shape <= mark && (!p.compares || p.at(0).shape == mark)
	}
}

var duration = regexp.MustCompile(`^(\d+(\.\d+([eE]-\d+)?)?(m|h|` + strings.Join(strings.Fields(timeUnits), "|") + `))+$`)

// isDuration reports whether s reads like 12ms or 1h2m3.5s.
func isDuration(s string) bool {
	return startsWithDigit(s) && isLower(s[len(s)-1]) && duration.MatchString(s)
}

var rateDivisors = set(`s sec op it iter`)

func isRate(unit string) bool {
	i := strings.LastIndexByte(unit, '/')
	return i > 0 && rateDivisors[unit[i+1:]]
}

// maskCounters masks, on a line that waits or retries, how often it has.
// A number that follows a name, as in "waiting for shard 2", is part of it.
func (p *parser) maskCounters(kind Kind) {
	if last := len(p.tokens) - 1; last > 0 && p.tokens[last].text[0] == '.' { // a dot for each try
		p.tokens = p.tokens[:last]
	}
	still := p.at(p.first).is(waits) && !strings.HasSuffix(p.at(p.first).text, "ing")
	for i := range p.tokens {
		t, key := &p.tokens[i], p.at(p.keyOf(i))
		if t.shape != number && !p.isShare(i) {
			continue
		}
		alone := kind == Waiting && (still || key.shape != word || key.is(filler)) && !isBadStatus(*t)
		if alone || t.shape == word && p.traits&waits != 0 || key.is(counter|waits) || p.at(i+1).is(counter) {
			t.masked = true
		}
	}
}
