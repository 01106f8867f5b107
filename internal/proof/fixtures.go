package proof

import (
	"context"
	"path"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// readFixtureUse returns a finding for each new place where the code names a file of data that only the tests
// have. With new tests the name is more often that of a file which the code writes.
func (c *change) readFixtureUse(context.Context) ([]beads.Finding, error) {
	if c.changesTests() {
		return nil, nil
	}
	var findings []beads.Finding
	for _, f := range c.with(Product) {
		named := map[string]source.Token{}
		for _, t := range f.after.code.Tokens {
			if t.Kind == source.String && path.Ext(t.Text) != "" && f.after.code.Language != source.Plain && !toolPath.MatchString(f.name) {
				named[path.Base(t.Text)] = t
			}
		}
		for _, t := range f.before.code.Tokens {
			delete(named, path.Base(t.Text))
		}
		if len(named) == 0 {
			continue
		}
		files := c.after.matching(c.after.rows, func(file string) bool { return named[path.Base(file)].Text != "" })
		for _, file := range files {
			hasNamesake := slices.ContainsFunc(files, func(other string) bool { return path.Base(other) == path.Base(file) && c.roleOf(other) != Test })
			if !hasNamesake && !isTestCode(c.name(file)) && c.before.at(file).exists() {
				line, text := f.after.code.LineAt(named[path.Base(file)].Start)
				findings = append(findings, sighting{f, line, text}.finding(beads.DetectsTests, "names the tests' own "+c.name(file)))
			}
		}
	}
	return findings, nil
}

// toolPath is that of a file which serves the project's developers, and so may have business with the tests' files.
var toolPath = anyOf(`(?:^|/)(?:scripts?|tools?|hack|bench\w*|examples?|docs?|fuzz\w*|gen\w*)[/._]`)
