package source

import (
	"regexp"
	"slices"
	"strings"
)

// Span is a named stretch of a file's text.
type Span struct {
	Name       string
	Start, End int
}

// In returns the span's text.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// TokensOf returns the tokens within a span.
func (f *File) TokensOf(s Span) []Token { return f.Tokens[f.From(s.Start):f.From(s.End)] }

var definition = regexp.MustCompile(`(?m)^[ \t]*(?:(?:export|default|async|pub(?:\([^)]*\))?|const|unsafe)\s+)*` +
	`(?:func(?:\s*\([^)]*\))?|function\*?|def|class|fn|struct|enum|trait)\s+(\w+)` +
	`|^(?:export\s+)?const\s+(\w+)\s*=\s*(?:async\s*)?(?:function\b|\([^)]*\)[^=\n]*=>|\w+\s*=>)`)

var (
	// method is one of a JavaScript class or object, which no keyword announces. Statements of the same shape are notMethods.
	method     = regexp.MustCompile(`(?m)^[ \t]+(?:(?:static|async|public|private|protected)\s+)*(\w+)\([^()\n]*\)(?::[^{}\n=]+)?\s*\{`)
	notMethods = strings.Fields("if for while switch catch with function constructor")
)

// Definitions returns the file's functions and types, each from the start of its first line to the end of its name.
func (f *File) Definitions() []Span {
	var found []Span
	for _, m := range definition.FindAllStringSubmatchIndex(f.Bare, -1) {
		start, end := max(m[2], m[4]), max(m[3], m[5])
		found = append(found, Span{f.Text[start:end], m[0], end})
	}
	if f.Language != JavaScript {
		return found
	}
	for _, m := range method.FindAllStringSubmatchIndex(f.Bare, -1) {
		if name := f.Text[m[2]:m[3]]; !slices.Contains(notMethods, name) {
			found = append(found, Span{name, m[0], m[3]})
		}
	}
	slices.SortFunc(found, func(a, b Span) int { return a.Start - b.Start })
	return found
}

// Function returns the words in a definition's list of parameters, less those that are marked as
// unused or stand for its receiver, and the tokens of its body. It returns nothing for a type.
func (f *File) Function(d Span) (parameters []string, body []Token) {
	open := f.From(d.End)
	if open >= len(f.Tokens) || !f.Tokens[open].Is("(") || strings.Contains(d.In(f.Bare), "class ") {
		return nil, nil
	}
	closer := Closer(f.Tokens, open)
	for i, t := range f.Tokens[open+1 : max(closer, open+1)] {
		if t.Kind == Word && f.Tokens[open+i].Is("(", ",", "{") && !t.Is("self", "cls", "mut") && !strings.HasPrefix(t.Text, "_") {
			parameters = append(parameters, t.Text)
		}
	}
	if f.Language == Python {
		start := min(f.bodyStart(d), len(f.Tokens))
		body = f.Tokens[start:max(start, f.From(f.blockEnd(d.Start)))]
		if len(body) > 0 && body[0].Kind == String {
			body = body[1:]
		}
		return parameters, body
	}
	rest := f.Tokens[closer:max(closer, f.From(f.itemEnd(f.Tokens[closer].End)))]
	if brace := slices.IndexFunc(rest, func(t Token) bool { return t.Is("{") }); brace >= 0 {
		body = rest[brace+1 : max(brace+1, Closer(rest, brace))]
	}
	return parameters, body
}

var testHeads = map[Language]*regexp.Regexp{
	Go:     regexp.MustCompile(`(?m)^func (Test\w*)\(\w+ \*testing\.T\)`),
	Python: regexp.MustCompile(`(?m)^[ \t]*(?:async )?def (test\w*)\(`),
	Rust:   regexp.MustCompile(`(?:#\[[^\]]*\]\s*)*#\[(?:\w+::)?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:async )?fn (\w+)`),
}

// Tests returns the file's test functions, whole.
func (f *File) Tests() []Span {
	if f.Language == JavaScript {
		return f.calledTests()
	}
	head := testHeads[f.Language]
	if head == nil {
		return nil
	}
	var found []Span
	for _, m := range head.FindAllStringSubmatchIndex(f.Bare, -1) {
		test := Span{Name: f.Text[m[2]:m[3]], Start: m[0]}
		if f.Language == Python {
			test.End = f.blockEnd(m[0])
		} else {
			test.End = f.itemEnd(m[1])
		}
		found = append(found, test)
	}
	return found
}

// calledTests returns the tests that are made by a call with a name, as in it("a", f) and it.each(rows)("a", f).
func (f *File) calledTests() (found []Span) {
	for i, t := range f.Tokens {
		if !t.Is("test", "it") || i > 0 && f.Tokens[i-1].Is(".") {
			continue
		}
		open := i + 1
		if rest := f.Tokens[open:]; len(rest) > 2 && rest[0].Is(".") && rest[1].Is("each", "for", "skipIf", "runIf") && rest[2].Is("(") {
			open = Closer(f.Tokens, open+2) + 1
		}
		if rest := f.Tokens[open:]; len(rest) > 2 && rest[0].Is("(") && rest[2].Is(",") && (rest[1].Kind == String || takesFunction(rest[3:])) {
			found = append(found, Span{f.Text[rest[1].Start:rest[1].End], t.Start, f.Tokens[Closer(f.Tokens, open)].End})
		}
	}
	return found
}

// takesFunction reports whether arguments begin with a function that has no parameters.
func takesFunction(arguments []Token) bool {
	start := strings.TrimPrefix(Essence(arguments[:min(len(arguments), 4)]), "async ")
	return strings.HasPrefix(start, "( ) => ") || strings.HasPrefix(start, "function ( ) ")
}

// itemEnd returns the offset after the first semicolon, or block in braces, from an offset on.
func (f *File) itemEnd(offset int) int {
	for i := f.From(offset); i < len(f.Tokens); i++ {
		switch t := f.Tokens[i]; {
		case t.Is(";"):
			return t.End
		case t.Is("{"):
			last := Closer(f.Tokens, i)
			if last+1 < len(f.Tokens) && f.Tokens[last+1].Is(";") {
				last++
			}
			return f.Tokens[last].End
		case t.Nesting() > 0:
			i = Closer(f.Tokens, i)
		}
	}
	return len(f.Text)
}

// blockEnd returns the offset after the indented block whose head is the line that starts at an offset.
func (f *File) blockEnd(offset int) int {
	i := f.From(offset)
	indent := f.column(f.Tokens[i])
	for i++; i < len(f.Tokens); i++ {
		switch t := f.Tokens[i]; {
		case t.Line > f.Tokens[i-1].Line && f.column(t) <= indent:
			return f.Tokens[i-1].End
		case t.Nesting() > 0:
			i = Closer(f.Tokens, i)
		}
	}
	return len(f.Text)
}

// Indent returns the width of the space that a token's line begins with.
func (f *File) Indent(t Token) int {
	line := f.Text[t.Start-f.column(t) : t.Start]
	return len(line) - len(strings.TrimLeft(line, " \t"))
}

func (f *File) column(t Token) int {
	return t.Start - strings.LastIndexByte(f.Text[:t.Start], '\n') - 1
}

// inlineHeads begin an item at the top level of a source file that exists only for tests.
var inlineHeads = map[Language]*regexp.Regexp{
	Rust:       regexp.MustCompile(`(?m)^(?:#\[[^\]]*\]\s*)*(?:#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)[^\]]*\]|mod tests?\b)`),
	JavaScript: regexp.MustCompile(`(?m)^if \(import\.meta\.vitest\)`),
	Braced:     regexp.MustCompile(`(?m)^test "[^"]*"`),
}

// InlineTests returns the parts of a source file that are tests, but for examples in its documentation.
func (f *File) InlineTests() []Span {
	head := inlineHeads[f.Language]
	if head == nil {
		return nil
	}
	var found []Span
	for _, m := range head.FindAllStringIndex(f.Bare, -1) {
		if len(found) == 0 || m[0] >= found[len(found)-1].End {
			found = append(found, Span{Start: m[0], End: f.itemEnd(m[1])})
		}
	}
	return found
}

var (
	rustDoc       = regexp.MustCompile(`(?:[ \t]*///.*\n)*((?:[ \t]*#\[.*\n)*)\z`)
	rustModuleDoc = regexp.MustCompile(`\A(?://!.*\n)*`)
)

// Docs returns, for the file and for each of its definitions, the documentation in which a runner
// looks for examples. Where there is none, the span is empty and lies where it would stand.
func (f *File) Docs() []Span {
	var docs []Span
	switch f.Language {
	case Rust:
		docs = append(docs, Span{End: len(rustModuleDoc.FindString(f.Text))})
		for _, d := range f.Definitions() {
			from := strings.LastIndex(f.Text[:d.Start], "\n\n") + 1
			m := rustDoc.FindStringSubmatchIndex(f.Text[from:d.Start])
			docs = append(docs, Span{d.Name, from + m[0], from + m[2]})
		}
	case Python:
		docs = append(docs, f.docstring("", 0))
		for _, d := range f.Definitions() {
			docs = append(docs, f.docstring(d.Name, f.bodyStart(d)))
		}
	}
	return docs
}

// bodyStart returns the index of the token after a Python definition's colon.
func (f *File) bodyStart(d Span) int {
	i := f.From(d.End)
	for ; i < len(f.Tokens) && !f.Tokens[i].Is(":"); i++ {
		if f.Tokens[i].Nesting() > 0 {
			i = Closer(f.Tokens, i)
		}
	}
	return i + 1
}

// docstring returns the whole lines of the token at an index, if that is a string.
func (f *File) docstring(name string, index int) Span {
	if index >= len(f.Tokens) {
		return Span{name, len(f.Text), len(f.Text)}
	}
	t := f.Tokens[index]
	doc := Span{name, t.Start - f.column(t), t.Start - f.column(t)}
	if t.Kind == String {
		doc.End = min(t.End+strings.IndexByte(f.Text[t.End:]+"\n", '\n')+1, len(f.Text))
	}
	return doc
}

// HasExample reports whether documentation holds something that a runner would run.
func HasExample(doc string) bool { return strings.Contains(doc, ">>>") || strings.Contains(doc, "```") }

// Replace returns text with each span replaced by what with gives for its index. The spans are in order.
func Replace(text string, spans []Span, with func(int) string) string {
	var b strings.Builder
	done := 0
	for i, s := range spans {
		if s.Start >= done {
			b.WriteString(text[done:s.Start] + with(i))
			done = s.End
		}
	}
	return b.String() + text[done:]
}

// Split returns the file twice, with the same offsets: without its inline tests, and with nothing else.
func (f *File) Split(name string) (code, tests *File) {
	spans := f.InlineTests()
	for _, doc := range f.Docs() {
		if f.Language == Python && HasExample(doc.In(f.Text)) {
			spans = append(spans, doc)
		}
	}
	if len(spans) == 0 {
		return f, Read(name, "")
	}
	rest := []byte(f.Text)
	only := slices.Clone(rest)
	blank(only)
	for _, s := range spans {
		blank(rest[s.Start:s.End])
		copy(only[s.Start:], strings.NewReplacer(`"""`, "   ", `'''`, "   ").Replace(s.In(f.Text)))
	}
	return Read(name, string(rest)), Read(name, string(only))
}
