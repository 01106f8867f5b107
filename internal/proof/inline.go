package proof

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// graft returns the text of one version of a source file, with the inline tests and the documented examples of another.
func graft(name string, code, tests *source.File) string {
	grafted := source.Read(name, graftItems(code, tests))
	theirs := map[string][]string{}
	for _, doc := range tests.Docs() {
		theirs[doc.Name] = append(theirs[doc.Name], doc.In(tests.Text))
	}
	docs := grafted.Docs()
	return source.Replace(grafted.Text, docs, func(i int) string {
		own, others := docs[i].In(grafted.Text), theirs[docs[i].Name]
		if len(others) == 0 {
			return own
		}
		theirs[docs[i].Name] = others[1:]
		if source.HasExample(own) || source.HasExample(others[0]) {
			return others[0]
		}
		return own
	})
}

// graftItems puts the other version's inline tests where the last of the code's own stood, or else at the end.
func graftItems(code, tests *source.File) string {
	own := code.InlineTests()
	theirs := inlineText(tests)
	switch {
	case theirs == inlineText(code):
		return code.Text
	case len(own) == 0:
		return strings.TrimRight(code.Text, "\n") + "\n\n" + theirs + "\n"
	}
	return strings.TrimRight(source.Replace(code.Text, own, func(i int) string {
		if i == len(own)-1 {
			return theirs
		}
		return ""
	}), "\n") + "\n"
}

func inlineText(f *source.File) string {
	var items []string
	for _, span := range f.InlineTests() {
		items = append(items, span.In(f.Text))
	}
	return strings.Join(items, "\n\n")
}

// testsIn returns the essence of each of a file's test functions.
func testsIn(f *source.File) []string {
	var tests []string
	for _, test := range f.Tests() {
		tests = append(tests, source.Essence(f.TokensOf(test)))
	}
	return tests
}

// movedWithCode reports whether a source file has lost inline tests, and all that it had stand unchanged in some
// source file. They have then gone with the code that they test, and would not compile where they were.
func (c *change) movedWithCode(f *file) bool {
	var everywhere []string
	for _, other := range c.with(Product) {
		everywhere = append(everywhere, testsIn(other.after.tests)...)
	}
	old := testsIn(f.before.tests)
	return !allIn(old, testsIn(f.after.tests)) && allIn(old, everywhere)
}

func allIn(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
