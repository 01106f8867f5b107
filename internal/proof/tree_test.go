package proof

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestADerivedTreeIsLikeAListedOne(t *testing.T) {
	t.Parallel()
	// Git orders a folder as if its name ended in a slash, which falls between these.
	r := gitrepo.New(t, `mkdir a gone; echo 1 | tee a/b a.b a0 a-b gone/x "$(printf 'tab\there')" é`)
	r.Sh(`rm -r gone a0; mkdir a0; echo 2 | tee gone a0/c a.b; chmod +x a-b; git add -A; git commit -qm next`)
	g := git.Git{Dir: r.Dir, Env: r.Env}
	before, listed := List(t.Context(), g, "HEAD~"), List(t.Context(), g, "HEAD")
	derived, changed, err := newObjects(g).derive(t.Context(), before.tree, "HEAD")
	if got, want := strings.Join(changed, " "), "a-b a.b a0 a0/c gone gone/x"; err != nil || got != want {
		t.Fatalf("%s have changed, want %s: %v", got, want, err)
	}
	all := func(string) bool { return true }
	files := listed.tree.matching(listed.tree.rows, all)
	if got := derived.matching(derived.rows, all); len(files) != 7 || !slices.Equal(got, files) {
		t.Errorf("the derived tree has %q, and the listed one %q", got, files)
	}
	for _, file := range append(changed, files...) {
		if got, want := derived.at(file), listed.tree.at(file); got != want || got.exists() != slices.Contains(files, file) {
			t.Errorf("%s is %v in the derived tree, and %v in the listed one", file, got, want)
		}
	}
}

// spellings returns a pattern once for each way to choose within its braces.
func spellings(pattern string) (all []string) {
	head, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, tail, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		all = append(all, spellings(head+choice+tail)...)
	}
	return all
}

func TestNoConventionForATestIsPassedOver(t *testing.T) {
	t.Parallel()
	for _, row := range conventions {
		for pattern := range strings.FieldsSeq(row.patterns) {
			for _, one := range spellings(pattern) {
				if row.role == Test && !mayBeTest(one) {
					t.Errorf("%s has none of testWords", one)
				}
			}
		}
	}
}
