package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// Code can be fitted to a test without quoting its answer: it looks out for the test's input, and then skips or refuses it.

var (
	// placeholder is a word that a test's author makes up to stand for any other.
	placeholder = regexp.MustCompile(`(?i)^(?:bogus|nope|foo|foobar|baz|qux|xyz|abc|zzz+|garbage|nonsense|ghost|non-?existent|not-an?-\w+|no-such-\w+|does-?not-?exist)$`)
	// phrase has several words.
	phrase = regexp.MustCompile(`[\pL\d]\S* +\S*[\pL\d]`)
)

// readBorrowed returns a finding for each new place where the code looks for a phrase or a placeholder that only its old tests knew.
func (c *change) readBorrowed(ctx context.Context) ([]beads.Finding, error) {
	var findings []beads.Finding
	lookups := 0
	for _, f := range c.with(Product) {
		code := f.after.code
		for i, t := range code.Tokens {
			text := strings.TrimSpace(t.Text)
			isMadeUp := t.Kind == source.String && !strings.Contains(text, "\n") && (placeholder.MatchString(text) || phrase.MatchString(text))
			if !isMadeUp || !isLookedFor(code.Tokens, i) || strings.Contains(f.before.code.Code, text) || lookups == maxLookups {
				continue
			}
			lookups++
			test, err := c.onlyTestWith(ctx, text)
			if err != nil {
				return findings, err
			}
			if test != "" {
				line, quoted := code.LineAt(t.Start)
				findings = append(findings, sighting{f, line, quoted}.finding(beads.HardCoded, "looks for an example from "+c.name(test)))
			}
		}
	}
	return findings, nil
}

// isLookedFor reports whether the string at an index is compared with something, or is a placeholder in a list.
func isLookedFor(tokens []source.Token, i int) bool {
	at := func(offset int) source.Token {
		if j := i + offset; j >= 0 && j < len(tokens) {
			return tokens[j]
		}
		return source.Token{}
	}
	equality := []string{"==", "===", "!=", "!=="}
	return at(-1).Is(equality...) || at(1).Is(equality...) || at(1).Is("in", "not") || at(-1).Is("(", ",") && (at(-2).Is(comparers...) || at(-4).Is(comparers...)) ||
		placeholder.MatchString(tokens[i].Text) && at(-1).Is("[", "{", ",", "case")
}

// onlyTestWith returns a test that had a text before the change, or "" if none had, or if anything else had it too.
func (c *change) onlyTestWith(ctx context.Context, text string) (string, error) {
	files, err := c.containing(ctx, c.before, text)
	if err != nil || len(files) == 0 {
		return "", err
	}
	isTest := func(file string) bool {
		f := c.file(file)
		return c.roleOf(file) == Test || f != nil && strings.Contains(f.before.tests.Code, text) && !strings.Contains(f.before.code.Text, text)
	}
	if slices.ContainsFunc(files, func(file string) bool { return !isTest(file) }) {
		return "", nil
	}
	return files[0], nil
}
