package proof

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A rule holds for a range of numbers. Code that singles one out either knows a convention, or knows its test.

var (
	// meaningful are the numbers above a week's days that calendars, clocks and character sets single out.
	meaningful = []int{11, 12, 13, 24, 27, 28, 29, 59, 365, 366}
	// coded is a name whose values are codes or sizes, and no quantities.
	coded = regexp.MustCompile(`(?i)status|code|err|port|version|key|char|byte|kind|type|^op|tag|^id$|len|size|argc|month|^[bcr]$|^ch$`)
)

// readMagicNumbers returns a finding for each new place that singles out a number, in a change that has no test of its own for that.
func (c *change) readMagicNumbers(context.Context) ([]beads.Finding, error) {
	if c.changesTests() {
		return nil, nil
	}
	var findings []beads.Finding
	for _, f := range c.with(Product) {
		code := f.after.code
		for i, t := range code.Tokens {
			wasThere := func(other *file) bool {
				return slices.ContainsFunc(other.before.code.Tokens, func(old source.Token) bool { return old.Text == t.Text })
			}
			if isMagic(t) && isSingledOut(lineBefore(code.Tokens, i)) && !slices.ContainsFunc(c.files, wasThere) {
				line, text := code.LineAt(t.Start)
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "makes an exception for the one value "+t.Text))
			}
		}
	}
	return findings, nil
}

func isMagic(t source.Token) bool {
	n, err := strconv.Atoi(t.Text)
	isRound := n%100 == 0 || n%30 == 0 || n%10 == 0 && n < 100
	return t.Kind == source.Number && err == nil && n > 7 && !isRound && n&(n-1) != 0 && n&(n+1) != 0 && !slices.Contains(meaningful, n)
}

// isSingledOut reports whether the tokens before a number on its line compare a quantity with it.
func isSingledOut(before []source.Token) bool {
	end := len(before) - 1
	if end >= 1 && before[end].Is("(", "[", "{") && before[end-1].Is("in") && !before[0].Is("for") {
		end--
	} else if end < 1 || !before[end].Is("==", "===") {
		return false
	}
	if end < 1 || before[end-1].Kind != source.Word || coded.MatchString(before[end-1].Text) {
		return false
	}
	return end < 2 || !before[end-2].Is("%", "&")
}
