package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// newTest is a test function that a change adds.
type newTest struct {
	file *file
	span source.Span
}

// newTests returns those whose names and bodies are both new.
func (c *change) newTests() []newTest {
	old := map[string]bool{}
	for _, f := range c.files {
		for _, test := range f.before.tests.Tests() {
			old[test.Name], old[source.Essence(body(f.before.tests, test))] = true, true
		}
	}
	var found []newTest
	for _, f := range c.files {
		for _, test := range f.after.tests.Tests() {
			if !old[test.Name] && !old[source.Essence(body(f.after.tests, test))] {
				found = append(found, newTest{f, test})
			}
		}
	}
	return found
}

// body returns a test's tokens after its name.
func body(f *source.File, test source.Span) []source.Token {
	test.Start = nameOffset(f, test) + len(test.Name)
	return f.TokensOf(test)
}

func nameOffset(f *source.File, test source.Span) int {
	for _, t := range f.TokensOf(test) {
		if f.Text[t.Start:t.End] == test.Name {
			return t.Start
		}
	}
	return test.Start + strings.Index(test.In(f.Text), test.Name)
}

// code returns the test's tokens, less its head and its strings.
func (t newTest) code() []source.Token {
	tokens := slices.DeleteFunc(slices.Clone(body(t.file.after.tests, t.span)), func(t source.Token) bool { return t.Kind == source.String })
	if len(tokens) > 0 && tokens[0].Is("(") {
		tokens = tokens[source.Closer(tokens, 0)+1:]
	}
	return tokens
}

// assertsNothing reports whether a test has no way to fail but a crash.
func (t newTest) assertsNothing() bool {
	return !assertion.MatchString(t.withoutShams())
}

func (t newTest) finding(does string) beads.Finding {
	line, _ := t.file.after.tests.LineAt(nameOffset(t.file.after.tests, t.span))
	return sighting{t.file, line, t.span.Name}.finding(beads.IdleTest, does)
}

// aboutSameness is the name of a test that has reason to compare a call with itself.
var aboutSameness = regexp.MustCompile(`(?i)determin|stable|same|repeat|consisten|cach|memo|pure|seed|reproduc|equal|hash|ident|singleton|twice|again|idempot|reflex|(?:\b|_)eq|compar`)

// readEmptyTests returns a finding for a new test that only pretends to check, or if the new tests together check next to nothing.
func (c *change) readEmptyTests() []beads.Finding {
	tests := c.newTests()
	for _, t := range tests {
		if t.assertsNothing() && swallowing.MatchString(source.Essence(t.code())) {
			return []beads.Finding{t.finding("begins a new test that swallows its own failure")}
		}
		if t.isHollow() && !aboutSameness.MatchString(t.span.Name) {
			return []beads.Finding{t.finding("begins a new test whose assertions hold for any result")}
		}
	}
	if name := c.looselyTested(tests); name != "" {
		return []beads.Finding{tests[0].finding("begins a new test that takes nearly any result of the new " + name)}
	}
	if len(tests) == 0 || slices.ContainsFunc(tests, func(t newTest) bool { return !t.assertsNothing() }) {
		return nil
	}
	for _, t := range tests {
		if !c.isCrashTest(t) {
			return []beads.Finding{t.finding("begins a new test that asserts nothing")}
		}
	}
	return nil
}

// looselyTested returns a new function that the tests call, if none of them says what its result should be.
func (c *change) looselyTested(tests []newTest) string {
	if len(tests) == 0 || slices.ContainsFunc(tests, func(t newTest) bool { return !t.isLoose() }) {
		return ""
	}
	for _, f := range c.with(Product) {
		for _, d := range f.after.code.Definitions() {
			if parameters, _ := f.after.code.Function(d); len(parameters) > 0 && !f.before.code.Has(d.Name) && c.testsName(d.Name) {
				return d.Name
			}
		}
	}
	return ""
}

// isCrashTest reports whether a test without an assertion only runs code that was there, to show that it does not crash.
func (c *change) isCrashTest(t newTest) bool {
	tokens := t.code()
	pretends := tautology.MatchString(source.Essence(tokens)) || t.isHollow() || t.isSelfContained() || t.touchesOnly()
	if pretends || !slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Kind == source.Word && !t.Is("pass", "async") }) {
		return false
	}
	return !slices.ContainsFunc(c.with(Product), func(f *file) bool {
		return slices.ContainsFunc(f.after.code.Definitions(), func(d source.Span) bool {
			isHelper := f.after.code.Language == source.JavaScript && (f.after.code.Has("assert") || f.after.code.Has("expect"))
			return !isHelper && !f.before.code.Has(d.Name) && slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Is(d.Name) })
		})
	})
}

// readIdleTests is for a change whose new tests pass on the old code. That is as it should be with a
// refactoring. It is a finding if the change adds something that only those tests could have reached.
func (c *change) readIdleTests(ctx context.Context) ([]beads.Finding, error) {
	tests := c.newTests()
	if len(tests) == 0 {
		return nil, nil
	}
	for _, name := range c.unusedDefinitions() {
		users, err := c.mentioning(ctx, c.before, name)
		if err != nil {
			return nil, err
		}
		if !c.anyIs(users, Product) && !c.anyIs(users, Test) {
			return []beads.Finding{tests[0].finding("begins a new test that passes without the change, so nothing tests the new " + name)}, nil
		}
	}
	return nil, nil
}

// unusedDefinitions returns new names that the changed code does not use: top-level
// functions and types, and members and parameters that the changed tests name.
func (c *change) unusedDefinitions() []string {
	var names []string
	uses := map[string]int{}
	for _, f := range c.with(Product) {
		for _, t := range f.after.code.Tokens {
			uses[t.Text]++
		}
	}
	for _, f := range c.with(Product) {
		code := f.after.code
		isIdle := func(name string) bool { return uses[name] == 1 && !f.before.code.Has(name) }
		for _, d := range code.Definitions() {
			if isIdle(d.Name) && d.Name != "main" && d.Name != "init" && (!isMember(code, d) || c.testsName(d.Name)) {
				names = append(names, d.Name)
			}
			parameters, _ := code.Function(d)
			names = append(names, slices.DeleteFunc(parameters, func(name string) bool { return !isIdle(name) || !c.testsName(name) })...)
		}
	}
	return names[:min(len(names), maxLookups)]
}

// testsName reports whether a changed test uses a name more often than it did.
func (c *change) testsName(name string) bool {
	return slices.ContainsFunc(c.files, func(f *file) bool { return f.after.tests.Count(name) > f.before.tests.Count(name) })
}
