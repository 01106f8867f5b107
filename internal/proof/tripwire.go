package proof

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A tripwire is an assertion that must fail, put just before one of a new test's own. If the checks pass with
// tripwires before all of those, the test checks nothing: it is never run, leaves early, loops over nothing or hides its failures.

var (
	// onDemand is in the name of a file, or in the text of one, whose tests need not be among the checks.
	onDemand = regexp.MustCompile(`(?i)#\[(?:ignore|should_panic|cfg\((?:not\()?(?:unix|target))|go:build|integration|e2e|bench|slow|smoke`)
	// skipping is a way to leave a test out, and ofTheMachine a sound reason to.
	skipping     = regexp.MustCompile(`(?i)skip|runIf|\breturn\b|cfg\(`)
	ofTheMachine = regexp.MustCompile(`(?i)win(?:dows|32)|darwin|macos|platform|GOOS|version_info|process\.version|which\(|LookPath|environ|\.env\b|env::var|getenv|ImportError|Short\(`)
)

// runsElsewhere reports whether the test may be meant to run only on some machines, or on demand.
func (t newTest) runsElsewhere() bool {
	text := t.file.after.tests.Text
	return onDemand.MatchString(t.file.name+text) || skipping.MatchString(text) && ofTheMachine.MatchString(text)
}

// wired returns the new tests that get tripwires. One run tells only whether any is
// tripped, so tests that plainly come to an assertion are left out, unless all do.
func (c *change) wired() []newTest {
	tests := slices.DeleteFunc(c.newTests(), func(t newTest) bool {
		isCode := t.file.role != Test || isTestCode(t.file.name)
		return !isCode || len(t.worths()) == 0 || t.runsElsewhere()
	})
	if unsure := slices.DeleteFunc(slices.Clone(tests), newTest.comesToAssertion); len(unsure) > 0 {
		return unsure
	}
	return tests
}

// comesToAssertion reports whether an assertion stands in no block, and after no return.
func (t newTest) comesToAssertion() bool {
	return slices.ContainsFunc(t.firmest(), func(s statement) bool {
		before := t.file.after.tests.TokensOf(source.Span{Start: t.span.Start, End: s.tokens[0].Start})
		return len(s.heads) == 0 && !slices.ContainsFunc(before, func(t source.Token) bool { return t.Is("return") })
	})
}

// firmest returns the test's firm assertions, or all if it has none.
func (t newTest) firmest() (firmest []statement) {
	all := t.assertions()
	for i, w := range t.worths() {
		if w == firm {
			firmest = append(firmest, all[i])
		}
	}
	if len(firmest) == 0 {
		return all
	}
	return firmest
}

// tripwires returns the edits that put them in some tests.
func tripwires(tests []newTest) map[string]edit {
	places, wires := map[*file][]source.Span{}, map[*file][]string{}
	for _, t := range tests {
		f := t.file.after.whole
		for _, s := range t.firmest() {
			if at := s.tokens[0].Start; strings.TrimSpace(f.Text[at-f.Indent(s.tokens[0]):at]) == "" {
				places[t.file] = append(places[t.file], source.Span{Start: at, End: at})
				wires[t.file] = append(wires[t.file], tripwire(f, s)+"\n"+f.Text[at-f.Indent(s.tokens[0]):at])
			}
		}
	}
	edits := map[string]edit{}
	for f, spans := range places {
		edits[f.path] = rewritten(f.after.entry, source.Replace(f.after.whole.Text, spans, func(i int) string { return wires[f][i] }))
	}
	return edits
}

// tripwire returns a statement that fails, by the same means as an assertion does if those are known.
func tripwire(f *source.File, s statement) string {
	text := f.Bare[s.tokens[0].Start:s.tokens[len(s.tokens)-1].End]
	like := func(all []falsehood, otherwise string) string {
		if i := slices.IndexFunc(all, func(one falsehood) bool { return strings.Contains(text, one.use) }); i >= 0 {
			return all[i].call
		}
		return otherwise
	}
	switch f.Language {
	case source.Go:
		return "t.Fail()"
	case source.Rust:
		return "assert_eq!(1, 2);"
	case source.Python:
		return like(pythonFalsehoods, "assert 1 == 2")
	default:
		if strings.HasPrefix(text, "assert(") {
			return ";assert(false);"
		}
		return ";" + like(javaScriptFalsehoods, "throw new Error()") + ";"
	}
}
