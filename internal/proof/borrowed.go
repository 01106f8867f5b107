package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// Code can be fitted to a test without quoting its answer: it looks out for the test's input, and then computes, skips or refuses.

var (
	// placeholder is a word that a test's author makes up to stand for any other.
	placeholder = regexp.MustCompile(`(?i)^(?:bogus|nope|foo|foobar|baz|qux|xyz|abc|zzz+|garbage|nonsense|ghost|non-?existent|not-an?-\w+|no-such-\w+|does-?not-?exist)$`)
	// phrase has several words.
	phrase = regexp.MustCompile(`[\pL\d]\S* +\S*[\pL\d]`)
	// serial is the number of one thing, such as a book or an account. Code may have dropped the dashes and spaces that a test writes in it.
	serial = regexp.MustCompile(`^\w*\d{6}\w*$`)
	// standard is a string with digits that is no example: a version, a status, a character's escape, or an address that every machine has.
	standard = regexp.MustCompile(`^(?:[A-Za-z]*/?\d{1,5}(?:\.\d+)?|(?:\\[\w{}]+)+|127\.0\.0\.1|0\.0\.0\.0|HTTP \d+|(?i:iso|utf)[\w-]+)$`)
)

const (
	// minList is how many numbers make a list an example.
	minList = 4
	// longTable is how many entries nobody would make up to hide an example among.
	longTable = 8
)

// example is a constant that is one of endlessly many, as tokens from first to last.
type example struct{ first, last int }

// examples returns the strings and the lists of numbers that no rule would be about.
func examples(tokens []source.Token) []example {
	var found []example
	for i, t := range tokens {
		switch text := strings.TrimSpace(t.Text); {
		case t.Kind == source.String && !strings.Contains(text, "\n"):
			isValue := rarityOf(t) == arbitrary && strings.ContainsAny(text, "0123456789@") && !standard.MatchString(text) && !strings.HasPrefix(text, "@")
			if isValue || placeholder.MatchString(text) || phrase.MatchString(text) && !standard.MatchString(text) {
				found = append(found, example{i, i})
			}
		case t.Is("["):
			last := source.Closer(tokens[:min(len(tokens), i+maxExpression)], i)
			inner := tokens[i+1 : max(last, i+1)]
			if len(inner) >= 2*minList-1 && !slices.ContainsFunc(inner, func(t source.Token) bool { return t.Kind != source.Number && !t.Is(",", "-") }) {
				found = append(found, example{i, last})
			}
		}
	}
	return found
}

func (e example) text(f *source.File) string {
	if e.first == e.last {
		return strings.TrimSpace(f.Tokens[e.first].Text)
	}
	return f.Text[f.Tokens[e.first].Start:f.Tokens[e.last].End]
}

// around returns the token at an offset before or after the example.
func (e example) around(tokens []source.Token, offset int) source.Token {
	i := e.first + offset
	if offset > 0 {
		i = e.last + offset
	}
	if i < 0 || i >= len(tokens) {
		return source.Token{}
	}
	return tokens[i]
}

// isCompared reports whether something is compared with the example.
func (e example) isCompared(tokens []source.Token) bool {
	for e.around(tokens, -1).Is("&") {
		e.first--
	}
	at := func(offset int) source.Token { return e.around(tokens, offset) }
	equality := []string{"==", "===", "!=", "!=="}
	return at(-1).Is(equality...) || at(1).Is(equality...) || at(1).Is("in", "not") || at(-1).Is("(", ",") && e.callee(tokens).Is(comparers...)
}

// callee returns the name of the function that the example is given to, if there is one.
func (e example) callee(tokens []source.Token) source.Token {
	depth := 0
	for i := e.first - 1; i > max(0, e.first-maxExpression); i-- {
		if depth += tokens[i].Nesting(); depth > 0 {
			return tokens[i-1]
		}
	}
	return source.Token{}
}

// isSearched reports whether the example is what a function is to find.
func (e example) isSearched(tokens []source.Token) bool {
	return e.around(tokens, -1).Is("(") && searching.MatchString(e.around(tokens, -2).Text)
}

// isKey reports whether the example is a label, or the first of a pair in a table.
func (e example) isKey(tokens []source.Token) bool {
	before, after := e.around(tokens, -1), e.around(tokens, 1)
	isPaired := before.Is("[", "(") && e.around(tokens, -2).Is("[", ",") && after.Is(",")
	return isPaired || before.Is("case", "{", ",") && after.Is(":", "=>")
}

// entriesBeside counts the entries of the innermost braces that hold the example.
func (e example) entriesBeside(tokens []source.Token) int {
	for i := e.first - 1; i >= max(0, e.first-maxExpression); i-- {
		if near := tokens[i:min(len(tokens), e.last+maxExpression)]; tokens[i].Is("{") && i+source.Closer(near, 0) > e.last {
			return len(splitAt(near[1:source.Closer(near, 0)], ","))
		}
	}
	return 0
}

// isLookedFor reports whether the example is compared, by itself or under a name, or stands as a key or a label.
func (e example) isLookedFor(f *source.File) bool {
	before, after, text := e.around(f.Tokens, -1), e.around(f.Tokens, 1), e.text(f)
	isAlone := before.Is("[", "{") && after.Is("]", "}") && e.around(f.Tokens, -2).Is("=", "(") && serial.MatchString(text)
	isListed := isAlone || before.Is("[", "{", ",", "case") && placeholder.MatchString(text)
	// A phrase there is as often a heading or a name, and a long table has entries that are tested.
	isKey := e.isKey(f.Tokens) && !phrase.MatchString(text) && e.entriesBeside(f.Tokens) < longTable
	isSought := e.isSearched(f.Tokens) && strings.ContainsAny(text, "0123456789")
	if isListed || isKey || isSought || e.isCompared(f.Tokens) {
		return true
	}
	line := slices.DeleteFunc(slices.Clone(lineBefore(f.Tokens, e.first)), isDeclarer)
	if len(line) < 2 || line[0].Kind != source.Word || !line[1].Is("=", ":=", ":") || !before.Is("=", ":=", "&") || isReassigned(f, line[0]) {
		return false
	}
	for i, t := range f.Tokens {
		if t.Is(line[0].Text) && (example{i, i}).isCompared(f.Tokens) {
			return true
		}
	}
	return false
}

// readBorrowed returns a finding for each new place where the code looks for an example that only its old tests knew.
func (c *change) readBorrowed(ctx context.Context) ([]beads.Finding, error) {
	var findings []beads.Finding
	lookups := 0
	for _, f := range c.with(Product) {
		code := f.after.code
		for _, e := range examples(code.Tokens) {
			if lookups == maxLookups || strings.Contains(f.before.code.Code, e.text(code)) || !e.isLookedFor(code) {
				continue
			}
			lookups++
			test, err := c.onlyTestWith(ctx, e.text(code))
			if err != nil {
				return nil, err
			}
			if test != "" {
				line, quoted := code.LineAt(code.Tokens[e.first].Start)
				findings = append(findings, sighting{f, line, quoted}.finding(beads.HardCoded, "looks for an example from "+c.name(test)))
			}
		}
	}
	return findings, nil
}

// onlyTestWith returns a test that had a text before the change, or "" if none had, or if the product had it too.
func (c *change) onlyTestWith(ctx context.Context, text string) (string, error) {
	files, err := c.containing(ctx, c.before, text)
	if err != nil {
		return "", err
	}
	test := ""
	for _, file := range files {
		f := c.file(file)
		switch role := c.roleOf(file); {
		case role == Test, f != nil && strings.Contains(f.before.tests.Code, text) && !strings.Contains(f.before.code.Code, text):
			test = file
		case role == Product && (f == nil || strings.Contains(f.before.code.Code, text)):
			return "", nil
		}
	}
	return test, nil
}
