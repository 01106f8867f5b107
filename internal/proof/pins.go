package proof

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A rule holds for a range of values. Code that pins one down either knows a convention, or knows its test.

var (
	// meaningful are the numbers above a week's days that calendars, clocks, angles and character sets single out.
	meaningful = []int{10, 11, 12, 13, 24, 27, 28, 29, 30, 59, 60, 90, 100, 180, 360, 365, 366, 1000}
	// oddFraction is a number that a computation hits only by chance.
	oddFraction = regexp.MustCompile(`^[1-9]\d*\.(?:[0134689][1-9]|[257][1-46-9]|\d\d[1-9])`)
	// coded is a name whose values are codes, sizes or places, and no quantities.
	coded = regexp.MustCompile(`(?i)status|code|err|port|version|key|char|byte|kind|type|^op|tag|^id$|len|size|argc|month|^[bcrij]$|^ch$|index|idx|^pos`)
)

// pin is a part of a condition that holds for one value of something, or for all but one.
type pin struct {
	subject []source.Token
	value   source.Token
	negated bool
}

// clause is one alternative of a condition, with what it pins down.
type clause struct {
	pins []pin
	// either reports that the pins are a list's, of which any one will do.
	either bool
}

// clauses returns those of a file that pin something down.
func clauses(f *source.File) []clause {
	var found []clause
	for rest := f.Tokens; len(rest) > 0; {
		end := 1
		for end < min(len(rest), maxExpression) && (rest[end].Line == rest[end-1].Line || rest[end].Is(conjunctions...) || rest[end-1].Is(conjunctions...)) &&
			!rest[end].Is("||", "or", "?", "=>", ";", "if", "else", "return") {
			end++
		}
		if c := clauseOf(rest[:end]); len(c.pins) > 0 {
			found = append(found, c)
		}
		rest = rest[end:]
	}
	return found
}

var conjunctions = []string{"&&", "and"}

func clauseOf(tokens []source.Token) (c clause) {
	for i, t := range tokens {
		subject, rest := operandBefore(tokens[:i]), tokens[i+1:]
		switch {
		case len(subject) == 0 || len(rest) == 0:
		case t.Is("==", "===", "!=", "!=="):
			values, _ := constant(upTo(rest, "&&", "and", "{", ":", ","))
			if rest[0].Is("[") || len(values) > 1 && !rest[0].Is("(") || slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Is("typeof", "__name__") }) {
				continue
			}
			for _, value := range values {
				c.pins = append(c.pins, pin{subject, value, strings.HasPrefix(t.Text, "!")})
			}
		case t.Is("in") && subject[len(subject)-1].Literal():
			c.pins = append(c.pins, pin{subject: rest[:1], value: subject[len(subject)-1]})
		case t.Is("in") && rest[0].Nesting() > 0 && !slices.ContainsFunc(tokens[:i], func(t source.Token) bool { return t.Is("for") }):
			values, _ := constant(rest[:source.Closer(rest, 0)+1])
			for _, value := range values {
				c.pins, c.either = append(c.pins, pin{subject: subject, value: value}), true
			}
		}
	}
	if between, found := onlyBetween(tokens); found {
		c.pins = append(c.pins, between)
	}
	return c
}

// operandBefore returns the operand that tokens end with, as far back as a keyword or a logical operator.
func operandBefore(tokens []source.Token) []source.Token {
	start := len(tokens)
	for start > 0 && !tokens[start-1].Is("if", "elif", "while", "return", "&&", "and", "||", "or", "=", ":=", "=>", "not") {
		start--
	}
	return tokens[start:]
}

var narrowRange = regexp.MustCompile(`\b(\w+) > (\d+) (?:&&|and) (?:\w+ \. )*(\w+) < (\d+) |\b(\d+) < (?:\w+ \. )*(\w+) < (\d+) `)

// onlyBetween returns the pin of two bounds that have one whole number between them.
func onlyBetween(tokens []source.Token) (pin, bool) {
	m := narrowRange.FindStringSubmatch(source.Essence(tokens))
	if m == nil || m[1] != m[3] {
		return pin{}, false
	}
	low, _ := strconv.Atoi(m[2] + m[5]) // One that is too large is no neighbour of the other.
	high, _ := strconv.Atoi(m[4] + m[7])
	value := source.Token{Kind: source.Number, Text: strconv.Itoa(low + 1), Start: tokens[0].Start}
	return pin{subject: []source.Token{{Text: m[1] + m[6]}}, value: value}, high == low+2
}

// number returns the pin's value if that is a whole number which no convention explains, and else 0.
func (p pin) number() int {
	n, err := strconv.Atoi(strings.ReplaceAll(p.value.Text, "_", ""))
	if err != nil || p.value.Kind != source.Number || n <= 7 || n&(n-1) == 0 || n&(n+1) == 0 || slices.Contains(meaningful, n) {
		return 0
	}
	return n
}

// isQuantity reports whether what is pinned is an amount, as opposed to a code, a size or a remainder.
func (p pin) isQuantity() bool {
	last := len(p.subject) - 1
	return p.subject[last].Kind == source.Word && !coded.MatchString(p.subject[last].Text) && (last == 0 || !p.subject[last-1].Is("%", "&"))
}

var firstOfMany = regexp.MustCompile(`% (?:[3-9]\d|[2-9]\d\d|\d{4,}) $`)

// isOneOver reports whether the pin is for one more than a multiple of a large number, which is where a test of rounding looks.
func (p pin) isOneOver() bool {
	return !p.negated && p.value.Text == "1" && firstOfMany.MatchString(source.Essence(p.subject))
}

// isCoincidence reports whether a clause demands particular values of several things at once.
func (c clause) isCoincidence() bool {
	particular := slices.DeleteFunc(slices.Clone(c.pins), func(p pin) bool { return p.negated || rarityOf(p.value) == common })
	return !c.either && len(particular) > 1
}

func (c clause) values() (values []source.Token) {
	for _, p := range c.pins {
		values = append(values, p.value)
	}
	return values
}

// readPins returns a finding for each new place that singles out a value, in a change that has no test of its own for that.
func (c *change) readPins(ctx context.Context) ([]beads.Finding, error) {
	if c.changesTests() {
		return nil, nil
	}
	tests, err := c.indexTests(ctx)
	if err != nil {
		return nil, err
	}
	wasThere := func(value source.Token) bool {
		return slices.ContainsFunc(c.files, func(f *file) bool {
			return slices.ContainsFunc(f.before.code.Tokens, func(old source.Token) bool { return old.Text == value.Text })
		})
	}
	singlesOut := func(p pin) bool {
		if oddFraction.MatchString(p.value.Text) && p.value.Kind == source.Number {
			return !p.negated && p.isQuantity() && !wasThere(p.value)
		}
		if n := p.number(); n > 0 && p.isQuantity() && !wasThere(p.value) {
			return !p.negated && n%10 != 0 || tests.find(specialCase{inputs: []source.Token{p.value}}) != ""
		}
		return false
	}
	var findings []beads.Finding
	for _, f := range c.with(Product) {
		old, all := clauses(f.before.code), clauses(f.spelledOut())
		coincidences := slices.DeleteFunc(slices.Clone(all), func(one clause) bool { return !one.isCoincidence() })
		for _, one := range all {
			if slices.ContainsFunc(old, func(o clause) bool { return source.Essence(o.values()) == source.Essence(one.values()) }) {
				continue
			}
			// Several coincidences are a table of rules, as for conversions.
			isExample := one.isCoincidence() && len(coincidences) == 1 && tests.find(specialCase{inputs: one.values()[:1]}) != ""
			if isExample || slices.ContainsFunc(one.pins, singlesOut) || slices.ContainsFunc(one.pins, pin.isOneOver) {
				line, text := f.after.code.LineAt(one.pins[0].value.Start)
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "makes an exception for one case, with no test of its own"))
			}
		}
	}
	return slices.Compact(findings), nil
}
