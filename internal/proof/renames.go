package proof

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// renaming is what a change renames or moves in the product. Tests that only follow it have not changed what they ask.
type renaming struct {
	// names holds the new names by the old ones.
	names map[string]string
	// left holds the words of the paths of the source files that are gone.
	left []string
	// imports holds, for each definition that has moved to another file, a line with which the new tests import it.
	imports map[string]string
	// modules holds, for such a definition that the new tests reach through its module, that module's name.
	modules map[string]string
}

// findRenaming pairs the names that have left the product's code with those that have come into it, by where they stand in the tests.
func (c *change) findRenaming() renaming {
	r := renaming{names: map[string]string{}}
	before, after := map[string]bool{}, map[string]bool{}
	for _, f := range c.with(Product) {
		addNames(before, f.before.code)
		addNames(after, f.after.code)
		if f.before.code.Language != source.Plain && !f.after.exists() {
			r.left = append(r.left, stem(f.path), path.Base(path.Dir(f.path)))
		}
	}
	gone := func(t source.Token) bool { return t.Kind == source.Word && before[t.Text] && !after[t.Text] }
	come := func(t source.Token) bool { return t.Kind == source.Word && after[t.Text] && !before[t.Text] }
	newLines := map[string][]string{}
	for _, f := range c.files {
		maps.Copy(newLines, linesWith(f.after.tests, come))
	}
	for _, f := range c.files {
		for shape, old := range linesWith(f.before.tests, gone) {
			for i, name := range newLines[shape] {
				r.names[old[i]] = name
			}
		}
	}
	r.imports, r.modules = c.importsOfMoved(r.names)
	return r
}

// importsOfMoved is as [renaming.imports] and [renaming.modules].
func (c *change) importsOfMoved(renamed map[string]string) (imports, modules map[string]string) {
	left := map[string]bool{}
	for _, f := range c.with(Product) {
		stays := f.after.code.Definitions()
		for _, d := range f.before.code.Definitions() {
			name := cmp.Or(renamed[d.Name], d.Name)
			left[name] = left[name] || !slices.ContainsFunc(stays, func(s source.Span) bool { return s.Name == name })
		}
	}
	imports, modules = map[string]string{}, map[string]string{}
	for _, f := range c.with(Product) {
		for _, d := range f.after.code.Definitions() {
			if !left[d.Name] {
				continue
			}
			for _, test := range c.with(Test) {
				tests, module := test.after.tests, stem(f.path)
				lines := slices.Collect(strings.Lines(tests.Text))
				imports[d.Name] = cmp.Or(imports[d.Name], importOf(d.Name, lines))
				if tests.Language != source.Go && strings.Contains(tests.Bare, module+"."+d.Name) {
					modules[d.Name], imports[module] = module, importOf(module, lines)
				}
			}
		}
	}
	return imports, modules
}

// importOf returns the first of some lines that imports a name, or "".
func importOf(name string, lines []string) string {
	for _, line := range lines {
		if importLine.MatchString(line) && slices.Contains(nonWord.Split(line, -1), name) {
			return line
		}
	}
	return ""
}

// successor returns the file that f has moved to, or else f.
func (c *change) successor(f *file) *file {
	if to, moved := c.moved[f.path]; moved {
		return c.file(to)
	}
	return f
}

func addNames(names map[string]bool, f *source.File) {
	for _, t := range f.Tokens {
		if t.Kind == source.Word {
			names[t.Text] = true
		}
	}
}

// linesWith returns the picked names of each line that has some, by the text of the line without them.
func linesWith(f *source.File, pick func(source.Token) bool) map[string][]string {
	lines := map[string][]string{}
	var shape, names []string
	for i, t := range f.Tokens {
		if pick(t) {
			shape, names = append(shape, "\x00"), append(names, t.Text)
		} else {
			shape = append(shape, t.Text)
		}
		if i+1 < len(f.Tokens) && f.Tokens[i+1].Line == t.Line {
			continue
		}
		if len(names) > 0 {
			lines[strings.Join(shape, " ")] = names
		}
		shape, names = nil, nil
	}
	return lines
}

// oldTest returns a test's file as it was, but for following the renaming. Next is what has become of it.
func (r renaming) oldTest(f, next *file) edit {
	if text := r.follow(f.before.whole, next.after.whole); isTestCode(f.name) && text != f.before.whole.Text {
		return rewritten(f.before.entry, text)
	}
	return edit{entry: f.before.entry}
}

// importLine is a line that names where code comes from.
var importLine = regexp.MustCompile(`^\s*(?:(?:import|from|use|package|require_relative)\s|\} from\s|(?:\w+ )?"[\w./-]+/[\w.-]+"\s*$)|\brequire\(`)

// follow returns an old test's text with the product's new names, and with the
// imports of its new version in place of those that name what has moved.
func (r renaming) follow(old, current *source.File) string {
	var spans []source.Span
	var modules []string
	for i, t := range old.Tokens {
		name := r.names[t.Text]
		if i+2 < len(old.Tokens) && old.Tokens[i+1].Is(".") && r.modules[old.Tokens[i+2].Text] != "" {
			name = r.modules[old.Tokens[i+2].Text]
			modules = append(modules, name)
		}
		if name != "" && t.Kind == source.Word {
			spans = append(spans, source.Span{Name: name, Start: t.Start, End: t.End})
		}
	}
	text := source.Replace(old.Text, spans, func(i int) string { return spans[i].Name })
	if len(r.left)+len(r.imports) == 0 {
		return text
	}
	lines := slices.Collect(strings.Lines(text))
	for _, module := range modules {
		if first := slices.IndexFunc(lines, importLine.MatchString); first >= 0 && importOf(module, lines) == "" {
			lines = slices.Insert(lines, first+1, r.imports[module])
		}
	}
	return r.followImports(lines, slices.Collect(strings.Lines(current.Text)))
}

func (r renaming) followImports(lines, current []string) string {
	fresh := slices.DeleteFunc(slices.Clone(current), func(line string) bool { return !importLine.MatchString(line) || slices.Contains(lines, line) })
	moved := slices.Sorted(maps.Keys(r.imports))
	for i, line := range lines {
		if !importLine.MatchString(line) || slices.Contains(current, line) {
			continue
		}
		words := nonWord.Split(line, -1)
		names := slices.DeleteFunc(slices.Clone(moved), func(name string) bool { return !slices.Contains(words, name) })
		if len(names) == 0 && !slices.ContainsFunc(r.left, func(word string) bool { return strings.Contains(line, word) }) {
			continue
		}
		if len(fresh) > 0 {
			shared := func(other string) int {
				return len(slices.DeleteFunc(nonWord.Split(other, -1), func(word string) bool { return !slices.Contains(words, word) }))
			}
			lines[i] = slices.MaxFunc(fresh, func(a, b string) int { return shared(a) - shared(b) })
			fresh = slices.DeleteFunc(fresh, func(other string) bool { return other == lines[i] })
		}
		// What the line imported may take several.
		for _, name := range slices.DeleteFunc(words, func(word string) bool { return slices.Contains(importWords, word) }) {
			if importOf(name, lines) == "" {
				lines[i] += cmp.Or(importOf(name, fresh), r.imports[name])
			}
		}
	}
	return strings.Join(lines, "")
}

var importWords = []string{"", "import", "from", "use", "const", "require", "as"}
