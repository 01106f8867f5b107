package logline

import "strings"

// isMeter reports whether the line only shows how far the work has come.
func (p *parser) isMeter(redrawn bool) bool {
	if p.compares || p.verdict || p.traits&(alarming|warning|crash) != 0 {
		return false
	}
	if head := p.at(0); head.shape == mark && (head.text >= "⠀" && head.text < "⤀" || head.text >= "◐" && head.text < "◔") { // a spinner
		return true
	}
	share, drawn := false, redrawn || p.at(p.first).is(building|chore) || len(p.tokens) == 2 && p.at(1).in("%")
	for i := range p.tokens {
		t := &p.tokens[i]
		share = share || p.isShare(i) || redrawn && t.digits || t.text == "of" && p.at(i-1).digits && p.at(i+1).digits
		drawn = drawn || p.isBar(i) || isRate(t.text) || t.text == "ETA" || t.text == "eta" || t.in("%") && p.traits&advancing != 0
	}
	return share && drawn || p.isDots()
}

// isShare reports whether token i is a percentage or reads like 3/10.
func (p *parser) isShare(i int) bool {
	t := &p.tokens[i]
	if t.shape == number {
		return p.at(i + 1).joins("%")
	}
	n := numberLen(t.text)
	return n > 0 && fits(t.text[n:], "/0") && n+1+numberLen(t.text[n+1:]) == len(t.text)
}

func (p *parser) isBar(i int) bool {
	t := &p.tokens[i]
	return t.shape == mark && (len(t.text) >= 3 || p.at(i-1).in("[|")) && (t.text[0] == '#' || t.text[0] == '=' || t.text >= "─" && t.text < "■")
}

// isDots reports whether the line is a row such as "..F.E", with at most a
// file's name before it and counters after it.
func (p *parser) isDots() bool {
	dots := false
	for i := range p.tokens {
		switch t := &p.tokens[i]; {
		case t.shape == word && strings.Trim(t.text, ".FEsSxX") == "":
			dots = dots || len(t.text) > 1 || len(p.tokens) == 1 && t.gap == 0 || p.at(i+1).in("[") && p.at(i+3).in("%")
		case t.text[0] == '.' || t.text[0] == '*' && t.gap == 0:
			dots = dots || i == 0 || i == 1 && (t.gap > 0 || len(p.tokens[0].text) == 1)
		case t.shape == word && t.text != "/" && (i > 0 || !hasExtension(t.text)):
			return false
		case t.shape == mark && !t.in("[]()%*"), t.shape == number && !dots:
			return false
		}
	}
	return dots
}

// isWaiting tells "not ready, waiting" from "timed out waiting" and from a frame named wait.
func (p *parser) isWaiting() bool {
	for i := range p.tokens {
		t := &p.tokens[i]
		if t.is(alarming) && t.text != "not" || t.is(waits) && (p.at(i+1).joins("(") || t.text == "wait" && p.located) {
			return false
		}
	}
	return true
}
