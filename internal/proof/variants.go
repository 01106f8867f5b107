package proof

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// oldChecks returns the edits that give the new tree the old checks.
func (c *change) oldChecks(ctx context.Context) (map[string]edit, error) {
	hadTests, err := c.hadTests(ctx)
	edits, r := map[string]edit{}, c.findRenaming()
	keep := func(f *file, text string) {
		if text != f.after.whole.Text {
			edits[f.path] = rewritten(f.after.entry, text)
		}
	}
	followers := map[string]edit{}
	for _, f := range c.files {
		next := c.successor(f)
		switch {
		case !hadTests && f.role != Linter: // Runners fail when they find no test.
		case f.role == Test && next != f && c.codeMoved(f.path, next.path):
			followers[next.path] = r.oldTest(f, next)
		case f.role == Test && next == f && importsAnew(f):
		case f.role == Runner && c.onlyFollowsMove(f.before.whole.Text, f.after.whole.Text):
		case f.role == Test:
			edits[f.path] = r.oldTest(f, next)
		case f.role.IsCheck():
			edits[f.path] = edit{entry: f.before.entry}
		case f.before.whole.Text == "" || next.after.whole.Text == "":
		case f.role == Manifest && next == f:
			keep(f, c.withOldSettings(f))
		case f.role == Product && !c.movedWithCode(f):
			keep(next, graft(f.path, next.after.whole, source.Read(f.path, r.follow(f.before.whole, next.after.whole))))
		}
	}
	maps.Copy(edits, followers)
	return edits, err
}

// codeMoved reports whether a file of the product has made the same move as a test, or as the folder that holds the test's.
func (c *change) codeMoved(from, to string) bool {
	for path.Dir(from) != path.Dir(to) {
		from, to = path.Dir(from), path.Dir(to)
		if slices.ContainsFunc(c.with(Product), func(f *file) bool { return path.Dir(f.path) == from && path.Dir(c.successor(f).path) == to }) {
			return true
		}
		if path.Base(from) != path.Base(to) {
			break
		}
	}
	return false
}

// hadTests reports whether there was anything for the checks to run before the change, as far as can be told.
func (c *change) hadTests(ctx context.Context) (bool, error) {
	addsTests := slices.ContainsFunc(c.with(Test), func(f *file) bool { return !f.before.exists() })
	if !addsTests || len(c.testsOf(c.before)) > 0 {
		return true, nil
	}
	for _, mark := range []string{"#[test]", ">>>", "import.meta.vitest"} {
		if files, err := c.mentioning(ctx, c.before, mark); err != nil || c.anyIs(files, Product) {
			return true, err
		}
	}
	return false, nil
}

// oldCode returns the edits that give the new tree the old product. Manifests
// stay, since new tests may need new dependencies.
func (c *change) oldCode() map[string]edit {
	edits := map[string]edit{}
	for _, f := range c.with(Product, Generated) {
		switch {
		case f.role == Generated && source.LanguageOf(f.path) == source.Plain:
		case f.before.whole.Text != "" && f.after.whole.Text != "":
			edits[f.path] = rewritten(f.before.entry, graft(f.path, f.before.whole, f.after.whole))
		default:
			edits[f.path] = edit{entry: f.before.entry}
		}
	}
	return edits
}

// changesProduct reports whether the change does more to the product than to its comments and its layout.
func (c *change) changesProduct() bool {
	return slices.ContainsFunc(c.with(Product), func(f *file) bool {
		return f.after.code.Language == source.Plain || source.Essence(f.before.code.Tokens) != source.Essence(f.after.code.Tokens)
	})
}

// changesTests reports whether some test asks something that none did before.
func (c *change) changesTests() bool {
	r, old := c.findRenaming(), map[string]bool{}
	for _, f := range c.files {
		old[source.Essence(source.Read(f.path, r.follow(f.before.tests, c.successor(f).after.tests)).Tokens)] = true
	}
	return slices.ContainsFunc(c.files, func(f *file) bool {
		isData := f.role == Test && f.after.exists() && f.after.whole.Text == ""
		return isData && c.sizes[f.after.id] > 0 || len(f.after.tests.Tokens) > 0 && !old[source.Essence(f.after.tests.Tokens)]
	})
}
