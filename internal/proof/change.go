package proof

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// maxLookups bounds the searches of a whole tree that one question about a change may take.
const maxLookups = 20

// change is the difference between two trees, with each file's role.
type change struct {
	objects
	subject       Subject
	before, after tree
	// files are those that differ, in order.
	files []*file
	// moved holds the new paths of the files that have moved, by their old ones.
	moved map[string]string
	// launchers are the scripts and configurations that the checks' commands lead to.
	launchers map[string]bool
	// commands is the text of those commands, and of the scripts among the launchers.
	commands string
	// tests is nil until it is needed.
	tests *testIndex
}

// file is one that a change adds, removes or alters.
type file struct {
	// path is from the top of the repository, and name from the project's root.
	path, name    string
	role          Role
	before, after version
}

// version is a file on one side of a change.
type version struct {
	entry
	// whole is all of its text, code the part that is the product's, and tests the part that is the tests'.
	whole, code, tests *source.File
}

// newChange returns the change from a tree to the subject's last.
func newChange(ctx context.Context, o objects, s Subject, before tree) (c *change, err error) {
	c = &change{objects: o, subject: s, before: before, moved: map[string]string{}}
	var changed []string
	if c.after, changed, err = c.derive(ctx, before, s.After); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(changed, func(file string) bool { return !c.after.at(file).exists() }) {
		if c.moved, err = c.moves(ctx, c.before, c.after); err != nil {
			return nil, err
		}
	}
	if err := c.findLaunchers(ctx); err != nil {
		return nil, err
	}
	return c, c.readFiles(ctx, changed)
}

func (c *change) readFiles(ctx context.Context, changed []string) error {
	var entries []entry
	for _, p := range changed {
		before, after := c.before.at(p), c.after.at(p)
		c.files = append(c.files, &file{path: p, name: c.name(p), role: c.roleOf(p), before: version{entry: before}, after: version{entry: after}})
		entries = append(entries, before, after)
	}
	c.findMovesByName()
	if err := c.load(ctx, entries...); err != nil {
		return err
	}
	if err := c.findHiddenChecks(ctx); err != nil {
		return err
	}
	for _, f := range c.files {
		f.before, f.after = c.read(f.path, f.role, f.before.entry), c.read(f.path, f.role, f.after.entry)
	}
	return nil
}

// findMovesByName adds the moves of files that changed too much for git to follow them, and kept their names.
func (c *change) findMovesByName() {
	arrivals, taken := map[string][]string{}, map[string]bool{}
	for _, to := range c.moved {
		taken[to] = true
	}
	for _, f := range c.files {
		if !f.before.exists() && !taken[f.path] {
			arrivals[path.Base(f.path)] = append(arrivals[path.Base(f.path)], f.path)
		}
	}
	for _, f := range c.files {
		if to := arrivals[path.Base(f.path)]; !f.after.exists() && c.moved[f.path] == "" && len(to) == 1 {
			c.moved[f.path] = to[0]
		}
	}
}

func (c *change) read(file string, role Role, e entry) version {
	nothing := source.Read(file, "")
	v := version{e, nothing, nothing, nothing}
	if role == Generated || role == Prose {
		return v
	}
	v.whole = source.Read(file, c.text(e))
	switch {
	case role == Test:
		v.tests = v.whole
	case role == Product && v.whole.Language != source.Plain:
		v.code, v.tests = v.whole.Split(file)
	}
	return v
}

// name returns a path from the project's root. One outside the project stays as it is.
func (c *change) name(file string) string {
	return strings.TrimPrefix(file, strings.TrimSuffix(c.subject.Prefix, "/")+"/")
}

// roleOf returns the role of any file of either tree, as far as its path tells.
func (c *change) roleOf(file string) Role {
	role := conventional(c.name(file))
	if c.launchers[file] && role != Manifest {
		role = Runner
	}
	role, _ = corrected(role, c.name(file), c.subject.Globs)
	return role
}

// findHiddenChecks corrects the roles of changed files that are checks by their use, and not by their names.
func (c *change) findHiddenChecks(ctx context.Context) error {
	lookups := 0
	for _, f := range c.files {
		if _, decided := corrected(f.role, f.name, c.subject.Globs); decided {
			continue
		}
		switch {
		case f.role == Runner && c.buildsNewFiles(f):
			f.role = Manifest
		case path.Base(f.path) == "go.mod" && !f.before.exists() && c.hasTestsUnder(path.Dir(f.path)):
			f.role = Runner // It takes its folder out of the reach of ./...
		case f.role == Product && f.before.exists() && looksLikeFixture.MatchString(f.name) && lookups < maxLookups:
			lookups++
			users, err := c.mentioning(ctx, c.before, path.Base(f.path))
			if err != nil {
				return err
			}
			if c.anyIs(users, Test) && !c.anyIs(slices.DeleteFunc(users, func(user string) bool { return user == f.path }), Product) {
				f.role = Test
			}
		}
	}
	return nil
}

func (c *change) anyIs(files []string, role Role) bool {
	return slices.ContainsFunc(files, func(file string) bool { return c.roleOf(file) == role })
}

// hasTestsUnder reports whether a folder other than the top had tests before the change.
func (c *change) hasTestsUnder(dir string) bool {
	return slices.ContainsFunc(c.testsOf(c.before), func(file string) bool { return strings.HasPrefix(file, dir+"/") })
}

// buildsNewFiles reports whether a launcher has changed to name a source file that the change
// adds or removes. It is then the build's too, and its old version cannot build the new code.
func (c *change) buildsNewFiles(launcher *file) bool {
	before, after := c.text(launcher.before.entry), c.text(launcher.after.entry)
	return isMakefile(launcher.path) && slices.ContainsFunc(c.files, func(f *file) bool {
		name := stem(f.path) + "."
		return f.role == Product && source.LanguageOf(f.path) != source.Plain && f.before.exists() != f.after.exists() &&
			strings.Contains(before, name) != strings.Contains(after, name)
	})
}

// with returns the changed files that have one of the roles.
func (c *change) with(roles ...Role) []*file {
	return slices.DeleteFunc(slices.Clone(c.files), func(f *file) bool { return !slices.Contains(roles, f.role) })
}

// file returns the changed file at a path, or nil.
func (c *change) file(path string) *file {
	if i, found := slices.BinarySearchFunc(c.files, path, func(f *file, path string) int { return cmp.Compare(f.path, path) }); found {
		return c.files[i]
	}
	return nil
}

// maxTestText bounds how much of a project's tests is read.
const maxTestText = 32 << 20

// testsOf returns the paths of a tree's test files, in order.
func (c *change) testsOf(t tree) []string {
	rows := c.subject.Listing.likely
	if len(c.subject.Globs) > 0 {
		rows = t.rows
	}
	return t.matching(rows, func(file string) bool { return c.roleOf(file) == Test })
}

// loadTests loads the test files of a tree, and returns their paths.
func (c *change) loadTests(ctx context.Context, t tree) ([]string, error) {
	files := c.testsOf(t)
	var entries []entry
	for _, file := range files {
		entries = append(entries, t.at(file))
	}
	readable, err := c.measure(ctx, entries)
	if err != nil {
		return nil, err
	}
	size := 0
	readable = slices.DeleteFunc(readable, func(e entry) bool {
		size += c.sizes[e.id]
		return size > maxTestText
	})
	err = c.load(ctx, readable...)
	return slices.DeleteFunc(files, func(file string) bool { return c.text(t.at(file)) == "" }), err
}
