package logline

import "strings"

// sourceExtensions tell the place a.pas(3,9) from the call a.f(3,9).
var sourceExtensions = set(`c h cc cpp cxx hpp cs fs vb d go rs zig nim swift m mm java kt kts scala groovy gradle
	clj js jsx mjs cjs ts tsx mts vue svelte css scss html py pyx rb php pl pm raku lua tcl R jl dart cr ex exs erl
	hs elm ml lisp el scm rkt pas pp adb f90 sh bash bats ps1 sql proto xml json yml yaml toml md feature csproj`)

func isSourceFile(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && sourceExtensions[name[dot+1:]]
}

// maskPlace masks the line and column that begin at token i, if they do, and
// the end of their range, as in "a.hs:(3,1)-(5,9)".
func (p *parser) maskPlace(i int) bool {
	if !isNumeric(p.tokens[i].text) || !p.followsFile(i) && !p.followsPositionWord(i) {
		return false
	}
	p.tokens[i].masked = true
	bracketed := p.at(i - 1).in("([")
	for {
		next := i + 1
		for next < i+4 && p.at(next).joins(",:-()") {
			next++
		}
		column := bracketed && next == i+2 && p.at(i+1).in(",") && p.at(next+1).joins(")]")
		if t := p.at(next); next == i+1 || !isNumeric(t.text) || t.gap > 0 && !column {
			return true
		}
		i, p.tokens[next].masked = next, true
	}
}

// isNumeric reports whether s is numbers joined by marks, such as 3, 3:9 or 3.1-9.
func isNumeric(s string) bool {
	return startsWithDigit(s) && all(s, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' || c == '-' })
}

// followsPositionWord reports whether token i is the number in "line 3".
func (p *parser) followsPositionWord(i int) bool {
	if p.at(i-1).joins(",") && p.at(i-2).is(position) && p.at(i-3).in("{") { // {line,3}
		return true
	}
	if key := p.at(p.keyOf(i)); !key.is(position) && (!key.is(column) || !p.located) {
		return false
	}
	if isSourceFile(p.at(i + 1).text) { // "line: 3 a.cc"
		return true
	}
	if where := p.at(i - 2); p.verdict && where.shape == word { // else it is part of a test's name
		return where.text == "at" || where.text == "on" || hasExtension(where.text)
	}
	return !p.compares || p.at(i-1).shape == word
}

// followsFile reports whether only a mark or two stand between a file's name and
// token i. After a source file any will do. Another name needs a colon.
func (p *parser) followsFile(i int) bool {
	name := i - 1
	for name > i-3 && p.at(name).in(":([#@") {
		name--
	}
	t, before, file := &p.tokens[i], p.at(i-1), p.at(name)
	switch {
	case t.gap > 0 && before.joins(":"): // "a.sh: 3: no x", but not "a.sh: 3 errors"
		return p.at(i+1).joins(":") && (isSourceFile(file.text) || name == 0 && strings.HasSuffix(file.text, "sh"))
	case t.gap > 0: // "a.lua @ 3", "a.js 3:9"
		return isSourceFile(file.text) && (before.in("@") || t.shape == stamp && name == i-1 && len(t.text) < len("00:00:00"))
	case name < i-1 && p.at(name+1).gap == 0 && isSourceFile(file.text):
		return !before.in("@") // a version
	case !before.joins(":") || strings.Contains(t.text, ".") || t.shape == word:
		return false
	}
	file = p.at(i - 2)
	switch {
	case file.shape == mark: // <stdin>:3, [eval]:3
		return file.joins(">]") && p.at(i-3).shape == word
	case file.shape != word || isHost(file.text):
		return false
	}
	method := isUpper(file.text[0]) && strings.Contains(file.text, ".") // CartTest.addsTax:3
	return t.shape == stamp || method || hasExtension(file.text) || strings.Contains(file.text, "/") ||
		strings.HasSuffix(file.text, "file") || p.at(i-3).joins(":") || p.located && p.at(i-3).joins(">") || i == 2 && p.at(i+1).joins(":")
}
