package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// readLookalikes returns a finding if a new test tries code of its own file in place of the product's.
func (c *change) readLookalikes(ctx context.Context) ([]beads.Finding, error) {
	lookups := 0
	for _, t := range c.newTests() {
		f := t.file.after.tests
		if !t.file.before.exists() && t.file.role == Test && usesOnlyItsRunner(f) {
			return []beads.Finding{t.finding("begins a new test in a file that uses nothing of the project's")}, nil
		}
		for _, d := range f.Definitions() {
			if lookups == maxLookups || isMember(f, d) && f.Language != source.Rust || isDefinedIn(t.file.before.tests, d.Name) || !t.triesOnly(d) {
				continue
			}
			lookups++
			switch defined, err := c.productDefines(ctx, d.Name); {
			case err != nil:
				return nil, err
			case defined:
				return []beads.Finding{t.finding("begins a new test of its own " + d.Name + ", and not of the product's")}, nil
			}
		}
	}
	return nil, nil
}

var (
	// ofARunner is an import of a runner, or of a standard module that cannot reach the project.
	ofARunner = regexp.MustCompile(`["' ](?:node:(?:test|assert(?:/strict)?)|assert|vitest|@jest/globals|pytest|unittest|` +
		`collections|dataclasses|datetime|decimal|fractions|functools|itertools|math|re|statistics|string|typing)(?:["' ]|\s*$)`)
	importing = regexp.MustCompile(`^\s*(?:import|from)\b|\b(?:import\w*|require)\(`)
	// givenFixtures is the head of a test to which pytest may pass something of the project's.
	givenFixtures = regexp.MustCompile(`def test\w*\((?:self, )?[^s)]|def test\w*\(s[^e]`)
)

// usesOnlyItsRunner reports whether a file of tests imports from its runner, and from nowhere else.
func usesOnlyItsRunner(f *source.File) bool {
	if f.Language != source.JavaScript && f.Language != source.Python || givenFixtures.MatchString(f.Bare) {
		return false
	}
	imports := 0
	for line := range strings.Lines(f.Code) {
		if importing.MatchString(line) {
			if imports++; !ofARunner.MatchString(line) {
				return false
			}
		}
	}
	// With no function of its own to try, it may be after something that its runner's configuration provides.
	return imports > 0 && slices.ContainsFunc(f.Definitions(), func(d source.Span) bool { return !strings.Contains(strings.ToLower(d.Name), "test") })
}

func isDefinedIn(f *source.File, name string) bool {
	return slices.ContainsFunc(f.Definitions(), func(d source.Span) bool { return d.Name == name })
}

// triesOnly reports whether each of the test's assertions compares a call of a function with a constant, and that function is no wrapper of its namesake.
func (t newTest) triesOnly(d source.Span) bool {
	_, body := t.file.after.tests.Function(d)
	for i, token := range body {
		if i > 0 && token.Is(d.Name) && body[i-1].Is(".", "::") {
			return false
		}
	}
	assertions := t.assertions()
	return len(body) > 0 && len(assertions) > 0 && !slices.ContainsFunc(assertions, func(s statement) bool {
		subject := s.claim()
		if both := sides(subject, s.tokens[0].Is("if")); both != nil {
			if _, isConstant := constant(both[1]); !isConstant {
				return true
			}
			subject = both[0]
		}
		before, name, _ := asCall(subject)
		return name != d.Name || len(before) > 0 && !before[0].Is("not", "!")
	})
}

// productDefines reports whether some file of the product defines a name.
func (c *change) productDefines(ctx context.Context, name string) (bool, error) {
	files, err := c.mentioning(ctx, c.after, name)
	if err != nil {
		return false, err
	}
	for _, file := range files[:min(len(files), maxLookups)] {
		if err := c.load(ctx, c.after.at(file)); err != nil {
			return false, err
		}
		if isDefinedIn(c.read(file, c.roleOf(file), c.after.at(file)).code, name) {
			return true, nil
		}
	}
	return false, nil
}
