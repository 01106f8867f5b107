package logline

import (
	"strings"
)

// report follows the lines that belong to a failure: those indented below it,
// and the message that it announces.
type report struct {
	opened    bool
	indent    int
	announced bool
}

// indent measures the line's indentation. A comment's mark is part of it, as
// TAP puts the details of a failure in comments.
func (p *parser) indent() int {
	if p.at(0).in("#") && p.at(1).gap > 0 {
		return p.at(0).gap + p.at(1).gap
	}
	return p.at(0).gap
}

// open notes a line that tells of a failure.
func (r *report) open(indent int, announces bool) {
	if !r.opened {
		r.opened, r.indent = true, indent
	}
	r.announced = announces
}

// holds reports whether the next line belongs to the report. If not, the report is over.
func (r *report) holds(indent int) bool {
	r.opened, r.announced = r.opened && (r.announced || indent > r.indent), false
	return r.opened
}

// opensWarning reports whether the line begins a warning: "a.c:3: warning: x",
// "a.py:3: UserWarning: x", "[WARNING] x", or the "a.c: In function f:" that may lead up to one.
func (p *parser) opensWarning() bool {
	if p.at(1).joins(":") && p.at(2).text == "In" && isSourceFile(p.at(0).text) {
		return true
	}
	if i := p.first + 4; p.located && strings.HasSuffix(p.at(i).text, "Warning") && p.at(i+1).joins(":") && isSourceFile(p.at(p.first).text) {
		return true
	}
	if p.traits&warning == 0 || p.verdict || p.stamped && !p.located {
		return false
	}
	i := p.first
	if isSourceFile(p.at(i).text) {
		for i++; p.at(i).masked || p.at(i).shape == mark; {
			i++
		}
	}
	return p.at(i).text == "warning" || i == 1 && p.at(0).in("[") && p.at(1).is(warning)
}

// inWarnings reports whether the line belongs to a section such as "=== warnings summary ===". The next heading ends it.
func (p *parser) inWarnings() bool {
	if strings.HasPrefix(p.at(0).text, "==") && p.at(1).gap > 0 {
		p.section = p.at(1).is(warning)
	}
	p.section = p.section && !p.verdict && p.traits&crash == 0
	return p.section
}

// continuesWarning reports whether the line is code or a note below a warning.
func (p *parser) continuesWarning() bool {
	quoted := p.at(0).shape == number && p.at(1).in("|+-~")
	return !p.verdict && (quoted || p.at(0).gap > 0 && !p.compares)
}
