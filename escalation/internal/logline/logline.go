// Package logline reads the output of compilers, test runners and programs. It
// says what kind of line each one is, and what is left of it without noise.
//
// Its rules go by the shape of a token and by the words around it. None asks
// which tool wrote the line. Where a rule is in doubt, the token is kept.
package logline

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Kind is the part that a line plays in an output.
type Kind uint8

// The kinds of line, from the least telling to the most.
const (
	// Decoration is a rule, a pointer, or source code quoted around an error.
	Decoration Kind = iota
	// Progress is a meter or a row of dots.
	Progress
	// Waiting says that nothing has happened yet.
	Waiting
	// Step is a step of a build, which a second run may skip.
	Step
	// Narration tells of the run and not of the fault: what it is doing, a
	// statistic, or a log record below the level of a warning.
	Narration
	// Passed is a test that began or passed, or a count of such tests.
	Passed
	// Plain is any other line.
	Plain
	// Alarm speaks of an error.
	Alarm
	// Value sets what was found against what was expected.
	Value
	// Finding is a failed test, a diagnostic at a place in a file, or a line
	// of a diff. Two that read alike are still two.
	Finding
)

// Line is one line of output.
type Line struct {
	// Text is the line as a terminal would show it.
	Text string
	// Essence is Text with "_" in place of noise.
	Essence string
	// Outline is Essence without what may be noise too, on a line that is no part of a failure.
	Outline string
	Kind    Kind
	// Located is set if the line names a place in a source file.
	Located bool
	// Crash is set if the line tells of death by a signal.
	Crash bool
	// Aside is set if the line calls itself a warning, a note or mere information.
	Aside bool
	// Verdict is set if the line names a failed test.
	Verdict bool
	// Warning is set if the line is part of a compiler's or a build's warning.
	Warning bool
}

// Subjects returns the words of the essence that name something, in lower case.
func (l Line) Subjects() []string {
	words := strings.FieldsFunc(strings.ToLower(l.Essence), isSeparator)
	return slices.DeleteFunc(words, func(w string) bool { return vocabulary[w]&(waits|filler|counter|quietLevel) != 0 })
}

// Options adjust what counts as noise.
type Options struct {
	// Stalled is for a command that never ended. Counters such as "[3/10]" then
	// say how far it came, and the number of a failed try does not.
	Stalled bool
}

// maxLine is the most that is read as one line. A longer one comes in pieces.
const maxLine = 64 << 10

// Each calls visit with each line of r that is not blank, in order. A read
// error ends the output.
func Each(r io.Reader, opts Options, visit func(Line)) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	lines.Split(split)
	p, quotes := parser{Options: opts}, quotation{visit: visit}
	for lines.Scan() {
		if text, redrawn := visible(lines.Text()); text != "" {
			quotes.add(p.parse(text, redrawn))
		} else {
			p.warned = false
		}
	}
	quotes.flush()
}

// split is [bufio.ScanLines] for lines of any length.
func split(data []byte, atEOF bool) (int, []byte, error) {
	advance, line, err := bufio.ScanLines(data, atEOF)
	if advance > 0 || len(data) < maxLine {
		return advance, line, err
	}
	if i := bytes.LastIndexByte(data[:len(data)-1], '\r'); i > 0 {
		return i, []byte{}, nil // drawn over
	}
	if i := bytes.LastIndexAny(data, " ,"); i >= maxLine/2 {
		data = data[:i+1]
	}
	return len(data), data, nil
}

// visible returns what a terminal would leave of a line: no escape codes, and
// only the last of its carriage-return overwrites. It was redrawn if that
// overwrote the same words.
func visible(line string) (text string, redrawn bool) {
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(strings.ToValidUTF8(line, "\uFFFD")) // A stray byte could open a code, or pass for one.
	}
	line = strings.TrimRight(line, " \t\r")
	from := strings.LastIndexByte(line, '\r') + 1
	if from > 0 {
		under := letters(line[strings.LastIndexByte(line[:from-1], '\r')+1 : from])
		over := letters(line[from:])
		redrawn = from == 1 || over == under || len(over) < 4 // units such as k and M come and go
	}
	return strings.ToValidUTF8(line[from:], "\uFFFD"), redrawn
}

func letters(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

// parser holds the line being read, and the little that one line tells of the next.
type parser struct {
	Options
	tokens []token
	traits trait // of all the line's words
	first  int   // the first token that is a word
	edge   token // what lies beyond the line
	buf    []byte

	compares  bool // the line holds values, which count whatever they look like
	verdict   bool // the line names a failed test
	located   bool
	stamped   bool // the line opens with a time, as a log record does
	measured  bool // the line holds a duration or a rate that is noise
	detail    bool // the line is part of the report of a failure
	announced bool // and is the message that the last line led to
	tabbed    bool // the line begins with a number and a tab, as a listing does

	report    report
	warned    bool // the last line was part of a warning
	section   bool // and of a whole section of warnings
	labelled  bool // the last line announced a value, as "Expected:" does
	diffLines int  // for how many more lines a leading + or - marks a diff
}

// diffReach is how far below a comparison, or its own last line, a diff is looked for.
const diffReach = 12

// withoutFrame drops a margin of box-drawing characters, which may come only with colour.
func withoutFrame(text string) string {
	inside := strings.TrimLeftFunc(text, func(r rune) bool { return r == ' ' || '─' <= r && r <= '╿' })
	if inside == "" || len(inside) == len(strings.TrimLeft(text, " ")) {
		return text
	}
	return inside
}

func (p *parser) parse(text string, redrawn bool) Line {
	p.tokenize(withoutFrame(text))
	p.tabbed = strings.HasPrefix(text[digitsLen(text):], "\t") && startsWithDigit(text)
	p.announced = p.report.announced
	p.detail = p.report.holds(p.indent())
	p.stamped = slices.ContainsFunc(p.tokens[:min(len(p.tokens), stampReach)], func(t token) bool { return t.shape == stamp })
	diff := p.diffLines > 0 && p.startsDiff()
	p.verdict = p.isVerdict()
	p.compares = diff || p.labelled || p.isComparison()
	p.diffLines = max(p.diffLines-1, 0)
	if p.compares || p.traits&opensDiff != 0 || p.at(0).text == "@@" || p.at(0).text == "+++" {
		p.diffLines = diffReach
	}

	meter := p.isMeter(redrawn)
	p.denoise()
	kind := Finding
	if !diff {
		kind = p.kind(meter)
	}
	if retries := p.traits&waits != 0 || p.Stalled && kind == Alarm; retries && !p.compares && !p.verdict {
		p.maskCounters(kind)
	}
	p.labelled = !diff && p.labelsNext()
	if kind > Plain {
		p.report.open(p.indent(), p.at(len(p.tokens)-1).in(":") || p.isHeading())
	}
	l := Line{
		Text: text, Essence: p.essence(), Kind: kind,
		Located: p.located, Crash: p.traits&crash != 0, Aside: kind > Plain && p.isAsideLine(),
	}
	p.warned = p.inWarnings() || p.opensWarning() || p.warned && p.continuesWarning()
	l.Outline, l.Verdict, l.Warning = p.outline(l), p.verdict, p.warned
	return l
}
