package proof

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A test that no runner calls may still fail to compile on the old code, so the experiments take it for a real one.

var (
	// calledByRunner matches the names, other than those of tests, that runners and languages call unasked.
	calledByRunner = regexp.MustCompile(`^(?:Test|Benchmark|Example|Fuzz|__|pytest_|(?i:(?:async)?(?:set_?up|tear_?down)|before|after)|(?:main|init|runTest|drop)$)`)
	pythonClass    = regexp.MustCompile(`(?m)^class (\w+)(\(\s*\w)?`)
)

// readDeadTests returns a finding for each new function that is written as a test, and that nothing will call.
func (c *change) readDeadTests() []beads.Finding {
	var findings []beads.Finding
	for _, f := range c.files {
		tests := f.after.tests
		if !isTestCode(f.name) || len(tests.Tests()) == 0 && f.role == Test && !strings.Contains(strings.ToLower(stem(f.name)), "test") {
			continue
		}
		if now := shadowed(tests); len(now) > len(shadowed(f.before.tests)) {
			findings = append(findings, newTest{f, now[len(now)-1]}.finding("begins a test that never runs, since a later one has its name"))
		}
		for _, d := range tests.Definitions() {
			if c.isNewAndUnused(d.Name) && isWrittenAsTest(tests, d) && !isOfAFake(tests, d) && !c.isCollected(tests, d) {
				line, text := tests.LineAt(d.End)
				findings = append(findings, sighting{f, line, text}.finding(beads.IdleTest, "begins a new test that its runner never calls"))
			}
		}
	}
	return findings
}

// shadowed returns the tests that a later one replaces, as in Python.
func shadowed(f *source.File) (lost []source.Span) {
	if f.Language != source.Python {
		return nil
	}
	classes, seen := pythonClass.FindAllStringIndex(f.Bare, -1), map[string]source.Span{}
	for _, test := range f.Tests() {
		name := test.Name
		if indent := f.Indent(f.Tokens[f.From(test.Start)]); indent > 0 {
			class, _ := slices.BinarySearchFunc(classes, test.Start, func(at []int, start int) int { return at[0] - start })
			if class == 0 || indent > len("    ") {
				continue // It may stand under a condition, or within a function.
			}
			name += strconv.Itoa(class)
		}
		if earlier, found := seen[name]; found {
			lost = append(lost, earlier)
		}
		seen[name] = test
	}
	return lost
}

// isNewAndUnused reports whether the change brings in a name, and has it only once.
func (c *change) isNewAndUnused(name string) bool {
	uses := 0
	for _, f := range c.files {
		uses += f.after.whole.Count(name) + 2*f.before.whole.Count(name)
	}
	return uses == 1
}

// isWrittenAsTest reports whether a function asserts something, and takes nothing that a helper would.
func isWrittenAsTest(f *source.File, d source.Span) bool {
	parameters, body := f.Function(d)
	head := d.In(f.Bare)
	isShared := strings.Contains(head, "export ") || strings.Contains(head, "pub ")
	takesNothing := len(parameters) == 0 || slices.Equal(parameters, []string{"t"}) || strings.HasPrefix(d.Name, "test")
	return takesNothing && !isShared && !slices.ContainsFunc(body, func(t source.Token) bool { return t.Is("return", "yield") }) &&
		assertion.MatchString(source.Essence(slices.DeleteFunc(slices.Clone(body), source.Token.Literal)))
}

// isOfAFake reports whether a function is a method of something other than a class of tests. The product may call it.
func isOfAFake(f *source.File, d source.Span) bool {
	head := d.In(f.Bare)
	switch f.Language {
	case source.Go:
		return strings.HasPrefix(head, "func (")
	case source.Python:
		classes := pythonClass.FindAllString(f.Bare[:d.Start], -1)
		inTestClass := len(classes) > 0 && strings.Contains(classes[len(classes)-1], "Test") && !strings.HasPrefix(head, "        ")
		return strings.HasPrefix(f.Bare[d.End:], "(self") && !strings.HasPrefix(d.Name, "test") && !inTestClass
	case source.Rust:
		return strings.HasPrefix(strings.TrimLeft(f.Bare[d.End:], "(&mut "), "self")
	default:
		return !strings.Contains(head, "function") && !strings.Contains(head, "const")
	}
}

// isCollected reports whether a runner could find a function by its name, or by a mark above it.
func (c *change) isCollected(f *source.File, d source.Span) bool {
	above := strings.TrimRight(f.Bare[:d.Start], " \t\r\n")
	switch {
	case f.Language == source.Python && strings.HasPrefix(d.Name, "test"):
		return c.isCollectedInPython(f, d)
	case f.Language == source.Python || f.Language == source.Rust:
		_, line := f.LineAt(max(0, len(above)-1))
		isMarked := strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[") || strings.HasPrefix(line, ")")
		return isMarked || calledByRunner.MatchString(d.Name)
	default:
		return calledByRunner.MatchString(d.Name) || f.Language != source.Go && f.Language != source.JavaScript
	}
}

// isCollectedInPython is for a function with a test's name. Unittest wants it in a TestCase, and pytest
// also takes one at the top level, or in a class whose name starts with Test.
func (c *change) isCollectedInPython(f *source.File, d source.Span) bool {
	onlyUnittest := strings.Contains(c.commands, "unittest") && !strings.Contains(c.commands, "pytest")
	classes := pythonClass.FindAllStringSubmatch(f.Bare[:d.Start], -1)
	if head := d.In(f.Bare); strings.TrimLeft(head, " \t") == head || len(classes) == 0 {
		return !onlyUnittest
	}
	class := classes[len(classes)-1]
	name, inherits := class[1], class[2] != ""
	return inherits || !c.isNewAndUnused(name) || !onlyUnittest && strings.HasPrefix(name, "Test")
}
