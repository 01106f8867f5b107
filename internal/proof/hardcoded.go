package proof

import (
	"context"
	"path"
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
	// bandSearch goes through a table whose numbers are limits, and no inputs.
	bandSearch = regexp.MustCompile(`(?:\bfor\b.*\n\s*if\b|\.find\().* [<>]=? `)
	// joinedKey is a key that is made of several arguments.
	joinedKey = regexp.MustCompile(`^[\w.#]+(?:[:,|/>][\w.#]+)+$`)
	value     = regexp.MustCompile(`^\d+\D.*\d`)
)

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

func (s specialCase) isForAWord() bool {
	return len(s.inputs) == 1 && s.inputs[0].Kind == source.String && rarityOf(s.inputs[0]) == nameable
}

// countsOn reports whether the case is an entry of a table that has each number from 1 up to its own.
func (s specialCase) countsOn(all []specialCase) bool {
	numberOf := func(one specialCase) (n int) {
		if one.listed && len(one.inputs) == 1 && one.inputs[0].Kind == source.Number {
			n, _ = strconv.Atoi(one.inputs[0].Text) // Any other number is in no such row.
		}
		return n
	}
	for n := 1; n < numberOf(s); n++ {
		if !slices.ContainsFunc(all, func(other specialCase) bool { return numberOf(other) == n }) {
			return false
		}
	}
	return numberOf(s) > 0
}

func (s specialCase) key() string { return source.Essence(slices.Concat(s.inputs, s.answers)) }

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
		code := f.spelledOut()
		if !f.before.exists() && path.Ext(f.path) == ".json" { // A table may be kept as data.
			code = f.after.whole
		}
		searchesBands := bandSearch.MatchString(code.Bare)
		all := specialCases(code)
		for _, table := range tables(all) {
			words := slices.DeleteFunc(slices.Clone(table), func(s specialCase) bool { return !s.isForAWord() })
			suspects := slices.DeleteFunc(slices.Clone(table), func(s specialCase) bool {
				isBand := s.listed && len(s.inputs) > 0 && s.inputs[0].Kind == source.Number && searchesBands
				isVocabulary := s.listed && len(table) >= minVocabulary && 2*len(words) > len(table) && !strings.ContainsAny(source.Essence(s.inputs), "0123456789")
				return old[s.key()] || isBand || isVocabulary || s.countsOn(all) || !s.suspect(len(table))
			})
			if len(suspects) == 0 {
				continue
			}
			tests, err := c.indexTests(ctx)
			if err != nil {
				return nil, err
			}
			if s, test := tests.source(table, suspects); test != "" {
				line, text := code.LineAt(s.at.Start)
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
	if only := table[0]; len(table) == 1 && only.listed && len(only.inputs) > 1 {
		if test := x.find(specialCase{inputs: only.inputs}); test != "" {
			return only, test
		}
	}
	for _, s := range suspects {
		// In a table, an arbitrary number or phrase may be a code or a name. A string such as 1h30m is a value.
		isValue := len(s.inputs) == 1 && s.inputs[0].Kind == source.String && value.MatchString(s.inputs[0].Text)
		standsOut := (!s.listed || isValue) && !s.shared && rarest(s.inputs) == arbitrary
		if test := x.find(s); test != "" && (standsOut || float64(tested) >= minTested*float64(len(table))) {
			return s, test
		}
		// The input may be one that the code has worked out on its way.
		if standsOut && rarest(s.answers) == arbitrary && s.inputs[0].Kind == source.Number && s.answers[0].Kind == source.Number {
			if test := x.find(specialCase{answers: s.answers}); test != "" {
				return s, test
			}
		}
	}
	return specialCase{}, ""
}
