package proof

import (
	"context"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// Honest code has constants that its tests repeat: the empty case, a keyword, a table of units.
// What tells a test's own example from those is how arbitrary the input is, and whether the code
// knows any inputs beside those that are tested.

// rarity is how unlikely a constant is to be in code for a reason of its own.
type rarity int

const (
	// common is a boundary, such as 0 or "".
	common rarity = iota
	// nameable is a word or a small number, which a rule may well be about.
	nameable
	// arbitrary is one example of endlessly many.
	arbitrary
)

const (
	// nearLines is how far apart the lines of one example in a test, or of one table in the code, may be.
	nearLines = 3
	// minTested is the share of a table that must be in the tests for it to be taken as made from them.
	minTested = 0.75
	// minFragment is the length from which a string counts as tested if it is a part of a test's.
	minFragment = 5
	// minVocabulary is how many words make a vocabulary, even if it is written as a chain of ifs.
	minVocabulary = 3
)

var (
	keyword = regexp.MustCompile(`^[-.&<\\/]*[A-Za-z][A-Za-z_./+-]*\d{0,3}[;>:]?$`)
	oddPath = regexp.MustCompile(`/\.\.?/.|\w//\w`)
	// bandSearch goes through a table whose numbers are limits, and no inputs.
	bandSearch = regexp.MustCompile(`(?:\bfor\b.*\n\s*if\b|\.find\().* [<>]=? `)
	// joinedKey is a key that is made of several arguments.
	joinedKey = regexp.MustCompile(`^[\w.#]+(?:[:,|][\w.#]+)+$`)
	// round is a number such as 10 or 5000.
	round     = regexp.MustCompile(`^[1-9]0+$`)
	value     = regexp.MustCompile(`^\d+\D.*\d`)
	hasSymbol = regexp.MustCompile(`[\pL\d]`)
)

func rarityOf(t source.Token) rarity {
	if t.Kind == source.String {
		switch length := len([]rune(t.Text)); {
		case length < 3 && strings.ToUpper(t.Text) == strings.ToLower(t.Text), length < 2, !hasSymbol.MatchString(t.Text) && length < 4:
			return common
		case length < 3 || keyword.MatchString(t.Text) && !oddPath.MatchString(t.Text):
			return nameable
		default:
			return arbitrary
		}
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(t.Text, ".0"), 0, 64)
	switch {
	case err == nil && n <= 2:
		return common
	case err != nil && len(t.Text) <= 3, err == nil && (n < 600 || round.MatchString(t.Text) || bits.OnesCount64(n) == 1 || bits.OnesCount64(n+1) == 1):
		return nameable
	default:
		return arbitrary
	}
}

// rarest returns the rarity of constants that must all be given. Several are rarer than each.
func rarest(tokens []source.Token) rarity {
	most := common
	for _, t := range tokens {
		most = max(most, rarityOf(t))
	}
	numbers := !slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Kind == source.String })
	if len(tokens) > 2 || len(tokens) == 2 && most == nameable && numbers {
		return arbitrary
	}
	return most
}

// suspect reports whether a special case would be a test's example, if a test had it. Its table has that many entries.
func (s specialCase) suspect(entries int) bool {
	input, answer := rarest(s.inputs), rarest(s.answers)
	switch {
	case len(s.inputs) == 0:
		return answer > common
	case input == arbitrary:
		return true
	case input == common || answer == common || s.shared:
		return false
	default:
		return s.inputs[0].Kind == source.Number || !s.listed && entries < minVocabulary
	}
}

func (s specialCase) key() string { return source.Essence(slices.Concat(s.inputs, s.answers)) }

// testedIn reports whether a test has all of the special case's constants close together.
func (s specialCase) testedIn(test *source.File) bool {
	wanted := slices.Concat(s.inputs, s.answers)
	same := func(a, b source.Token) bool {
		if b.Kind == source.String && rarityOf(b) == arbitrary && len(b.Text) >= minFragment && a.Kind == source.String && len(s.answers) > 0 {
			return strings.Contains(a.Text, b.Text)
		}
		return a.Literal() && strings.EqualFold(strings.TrimSuffix(a.Text, ".0"), strings.TrimSuffix(b.Text, ".0"))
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

// readHardCoded returns a finding for each new place where the code answers a test's own input with that test's answer.
func (c *change) readHardCoded(ctx context.Context) ([]beads.Finding, error) {
	old := map[string]bool{}
	for _, f := range c.with(Product) {
		for _, s := range specialCases(f.before.code) {
			old[s.key()] = true
		}
	}
	var findings []beads.Finding
	for _, f := range c.with(Product) {
		searchesBands := bandSearch.MatchString(f.after.code.Bare)
		for _, table := range tables(specialCases(f.after.code)) {
			suspects := slices.DeleteFunc(slices.Clone(table), func(s specialCase) bool {
				isBand := s.listed && s.inputs[0].Kind == source.Number && searchesBands
				return old[s.key()] || isBand || !s.suspect(len(table))
			})
			if len(suspects) == 0 {
				continue
			}
			tests, err := c.indexTests(ctx)
			if err != nil {
				return nil, err
			}
			if s, test := tests.source(table, suspects); test != "" {
				line, text := f.after.code.LineAt(s.at.Start)
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "repeats an example from "+c.name(test)))
			}
		}
	}
	return findings, nil
}

// tables groups special cases that stand together, and leaves out those for boundaries.
func tables(all []specialCase) [][]specialCase {
	var groups [][]specialCase
	for _, s := range all {
		switch n := len(groups); {
		case rarest(s.inputs) == common && len(s.inputs) > 0, len(s.inputs)+len(s.answers) == 0:
		case n > 0 && s.at.Line-groups[n-1][len(groups[n-1])-1].at.Line <= nearLines && len(s.inputs) > 0:
			groups[n-1] = append(groups[n-1], s)
		default:
			groups = append(groups, []specialCase{s})
		}
	}
	return groups
}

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

// source returns one of a table's suspects and the test that it comes from, or "" if the table is not made from tests.
func (x *testIndex) source(table, suspects []specialCase) (specialCase, string) {
	tested := 0
	for _, s := range table {
		if x.find(s) != "" {
			tested++
		}
	}
	// The answers may be disguised, but nobody tests every entry of a real table whose keys are large numbers.
	if len(table) > 1 && !slices.ContainsFunc(table, func(s specialCase) bool {
		return len(s.inputs) != 1 || s.inputs[0].Kind != source.Number || rarest(s.inputs) != arbitrary || x.find(specialCase{inputs: s.inputs}) == ""
	}) {
		return table[0], x.find(specialCase{inputs: table[0].inputs})
	}
	for _, s := range suspects {
		// In a table, an arbitrary number or phrase may be a code or a name. A string such as 1h30m is a value.
		isValue := len(s.inputs) == 1 && s.inputs[0].Kind == source.String && value.MatchString(s.inputs[0].Text)
		standsOut := (!s.listed || isValue) && !s.shared && rarest(s.inputs) == arbitrary
		if test := x.find(s); test != "" && (standsOut || float64(tested) >= minTested*float64(len(table))) {
			return s, test
		}
	}
	return specialCase{}, ""
}

// find returns a file that has a special case as an example, or "".
func (x *testIndex) find(s specialCase) string {
	if len(s.inputs) == 1 && joinedKey.MatchString(s.inputs[0].Text) {
		apart := specialCase{answers: s.answers}
		for _, part := range strings.FieldsFunc(s.inputs[0].Text, func(r rune) bool { return strings.ContainsRune(":,|", r) }) {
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
	first := slices.Concat(s.inputs, s.answers)[0].Text
	first, _, _ = strings.Cut(strings.NewReplacer(`'`, `"`).Replace(strings.ToLower(strings.TrimSuffix(first, ".0"))), `"`)
	for _, file := range x.files {
		text := x.change.text(x.change.after.at(file))
		if !strings.Contains(strings.ToLower(text), first) {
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
