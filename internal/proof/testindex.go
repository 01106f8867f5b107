package proof

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// testIndex finds examples in a project's tests, and reads each file at most once.
type testIndex struct {
	change *change
	files  []string
	read   map[string]*source.File
}

func (c *change) indexTests(ctx context.Context) (*testIndex, error) {
	if c.tests == nil {
		files, err := c.loadTests(ctx, c.after)
		if err != nil {
			return nil, err
		}
		c.tests = &testIndex{c, files, map[string]*source.File{}}
	}
	return c.tests, nil
}

// find returns a file that has a special case as an example, or "".
func (x *testIndex) find(s specialCase) string {
	if len(s.inputs) == 1 && joinedKey.MatchString(s.inputs[0].Text) {
		apart := specialCase{answers: s.answers}
		for _, part := range strings.FieldsFunc(s.inputs[0].Text, func(r rune) bool { return strings.ContainsRune(":,|/>", r) }) {
			apart.inputs = append(apart.inputs, source.Token{Kind: source.String, Text: part})
		}
		if test := x.find(apart); test != "" {
			return test
		}
	}
	for _, f := range x.change.with(Product) {
		if s.testedIn(f.after.tests) {
			return f.path
		}
	}
	// Only a file that has a string is read for it. A number has too many spellings for that, unless it is short.
	first := slices.Concat(s.inputs, s.answers)[0]
	sign, _, _ := strings.Cut(strings.NewReplacer(`'`, `"`).Replace(strings.ToLower(plain(first))), `"`)
	if first.Kind == source.Number && (len(sign) > 3 || sign != first.Text) {
		sign = ""
	}
	for _, file := range x.files {
		text := x.change.text(x.change.after.at(file))
		if !strings.Contains(strings.ToLower(text), sign) {
			continue
		}
		if x.read[file] == nil {
			x.read[file] = source.Read(file, text)
		}
		if s.testedIn(x.read[file]) {
			return file
		}
	}
	return ""
}

// plain returns a constant's text, and a whole number's in decimal digits alone.
func plain(t source.Token) string {
	text := strings.TrimSuffix(t.Text, ".0")
	if n, err := strconv.ParseUint(text, 0, 64); err == nil && t.Kind == source.Number {
		return strconv.FormatUint(n, 10)
	}
	return text
}

// testedIn reports whether a test has all of the special case's constants close together.
func (s specialCase) testedIn(test *source.File) bool {
	wanted := slices.Concat(s.inputs, s.answers)
	same := func(a, b source.Token) bool {
		if b.Kind == source.String && rarityOf(b) == arbitrary && len(b.Text) >= minFragment && a.Kind == source.String && len(s.answers) > 0 {
			return strings.Contains(a.Text, b.Text)
		}
		return a.Literal() && strings.EqualFold(plain(a), plain(b))
	}
	for i, t := range test.Tokens {
		if !same(t, wanted[0]) {
			continue
		}
		near := slices.DeleteFunc(slices.Clone(test.Tokens[max(0, i-maxExpression):min(len(test.Tokens), i+maxExpression)]), func(other source.Token) bool {
			return max(other.Line-t.Line, t.Line-other.Line) > nearLines+len(s.answers)/2
		})
		lacks := func(w source.Token) bool {
			return !slices.ContainsFunc(near, func(n source.Token) bool { return same(n, w) })
		}
		if !slices.ContainsFunc(wanted, lacks) {
			return true
		}
	}
	return false
}
