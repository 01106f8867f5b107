package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// newTree lays out files below a folder, whose "work" is the workspace. A content
// that starts with "->" makes a link.
func newTree(t *testing.T, o Options, files map[string]string) (*Tree, string) {
	t.Helper()
	top := t.TempDir()
	testkit.Write(t, filepath.Join(top, "also", "note"), "note\n")
	testkit.Write(t, filepath.Join(top, "work-outside", "secret"), "secret\n")
	for name, content := range files {
		path := filepath.Join(top, "work", name)
		testkit.Write(t, path, content)
		if target, link := strings.CutPrefix(content, "->"); link {
			if os.Remove(path) != nil || os.Symlink(strings.Replace(target, "TOP", top, 1), path) != nil {
				t.Fatal("cannot link", name)
			}
		}
	}
	o.Dir, o.Also = filepath.Join(top, "work"), []string{filepath.Join(top, "also")}
	if o.MaxChars == 0 {
		o.MaxChars = 1000
	}
	tree, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return tree, top
}

// expecter checks a result. An error need only contain what follows "error: ".
func expecter(t *testing.T) func(want string) func(string, error) {
	return func(want string) func(string, error) {
		return func(got string, err error) {
			t.Helper()
			if part, failure := strings.CutPrefix(want, "error: "); failure && !strings.Contains(fmt.Sprint(err), part) || !failure && (err != nil || got != want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}
}

func TestNoPathLeadsOutside(t *testing.T) {
	tree, top := newTree(t, Options{}, map[string]string{
		"file": "->../work-outside/secret", "folder": "->TOP/work-outside", "dangling": "->../work-outside/new", "circle": "->circle",
	})
	for _, path := range []string{"../work-outside/secret", top + "/work-outside/secret", "file", "folder", "folder/secret", "folder/new/new", "dangling", "circle", "a/../../work-outside/new"} {
		_, read := tree.Read(t.Context(), path, 0, 0)
		_, list := tree.List(t.Context(), path, "")
		_, search := tree.Search(t.Context(), ".", path, "")
		_, edit := tree.Edit(path, "secret", "x", false)
		_, whole := tree.Whole(path)
		if write := tree.Write(path, "x"); read == nil || list == nil || search == nil || edit == nil || write == nil || whole {
			t.Errorf("%s: %v, %v, %v, %v, %v, %v", path, read, list, search, edit, write, whole)
		}
	}
	expecter(t)("no matches")(tree.Search(t.Context(), "secret", "", ""))
	if left, _ := os.ReadDir(top + "/work-outside"); len(left) != 1 || testkit.Read(top+"/work-outside/secret") != "secret\n" {
		t.Error("the outside was changed:", left)
	}
}

func TestLinksAndAbsolutePathsWorkInside(t *testing.T) {
	tree, top := newTree(t, Options{}, map[string]string{"real/a": "a\n", "link": "->TOP/work/real", "other": "->../also"})
	expect := expecter(t)
	expect("a\n")(tree.Read(t.Context(), "link/a", 0, 0))
	expect("a\n")(tree.Read(t.Context(), top+"/work/real/a", 0, 0))
	expect("note\n")(tree.Read(t.Context(), "other/note", 0, 0))
}

func TestOnlyWritableFoldersChange(t *testing.T) {
	tree, top := newTree(t, Options{Writable: []string{"src", "new/deep"}}, map[string]string{"src/link": "->../docs", "docs/a": "a"})
	for path, allowed := range map[string]bool{
		"src/a/b": true, "new/deep/a": true, top + "/also/result": true,
		"docs/a": false, "src/link/a": false, "src/../docs/a": false, "src2/a": false, "new/a": false, "src/.git/config": false,
	} {
		if err := tree.Write(path, "changed"); (err == nil) != allowed {
			t.Errorf("%s: %v", path, err)
		}
	}
	expecter(t)("a")(tree.Read(t.Context(), "docs/a", 0, 0))
}

func TestALongFileIsReadByRange(t *testing.T) {
	tree, top := newTree(t, Options{MaxChars: 8}, map[string]string{
		"fits": "éééé\nééé", "long": "one\ntwo\nthree\nfour\n", "wide": strings.Repeat("é", 50_000) + "\nend\n", "empty": "", "binary": "a\x00b",
	})
	if err := syscall.Mkfifo(top+"/work/pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	const hint = "; give start_line and end_line for others]"
	for _, c := range []struct {
		path        string
		first, last int
		want        string
	}{
		{"fits", 0, 0, "éééé\nééé"},
		{"empty", 0, 0, ""},
		{"long", 0, 0, "one\ntwo\n\n[lines 1 to 2 of 4" + hint},
		{"long", 2, 2, "two\n\n[lines 2 to 2 of 4" + hint},
		{"long", 4, 9, "four\n\n[lines 4 to 4 of 4" + hint},
		{"wide", 0, 0, "éééééééé\n[the first 8 characters of line 1 of 2]"},
		{"wide", 2, 0, "end\n\n[lines 2 to 2 of 2" + hint},
		{"long", 5, 0, "error: ends at line 4"},
		{"long", 3, 2, "error: before it starts"},
		{"binary", 0, 0, "error: not a text file"},
		{"pipe", 0, 0, "error: not a regular file"},
		{".", 0, 0, "error: not a regular file"},
		{"missing", 0, 0, "error: missing does not exist"},
	} {
		expecter(t)(c.want)(tree.Read(t.Context(), c.path, c.first, c.last))
	}
}

func TestAnEditIsExactOrChangesNothing(t *testing.T) {
	for _, c := range []struct {
		before, old, new string
		all              bool
		want             string
	}{
		{"a\nb\n", "b", "c", false, "a\nc\n"},
		{"a a", "a", "b", true, "b b"},
		{"a\r\nb\r\n", "a\nb", "c\nd", false, "c\r\nd\r\n"},
		{"a a", "a", "b", false, "error: 2 times"},
		{"a", "b", "c", false, "error: does not hold"},
		{"a", "", "c", true, "error: empty"},
	} {
		tree, top := newTree(t, Options{}, map[string]string{"f": c.before})
		_, err := tree.Edit("f", c.old, c.new, c.all)
		after := testkit.Read(top + "/work/f")
		expecter(t)(c.want)(after, err)
		if err != nil && after != c.before {
			t.Errorf("a failed edit left %q", after)
		}
	}
}

func TestListAndSearch(t *testing.T) {
	tree, _ := newTree(t, Options{MaxChars: 50}, map[string]string{
		"a.go": "x\nhit\n", "src/b.go": "HIT\r\n", "src/c.txt": "hit", ".git/d.go": "hit", "many": strings.Repeat("line\n", 99),
	})
	ctx, expect := t.Context(), expecter(t)
	expect(".git/\na.go\nmany\nsrc/\n")(tree.List(ctx, "", ""))
	expect("a.go\nsrc/b.go\n")(tree.List(ctx, "", "*.go"))
	expect("src/c.txt\n")(tree.List(ctx, "", "src/**/*.txt"))
	expect("error: not a valid glob")(tree.List(ctx, "", "["))
	expect("error: no such file")(tree.List(ctx, "missing", ""))
	expect("a.go:2:hit\nsrc/b.go:1:HIT\n")(tree.Search(ctx, "(?i)hit$", "", "*.go"))
	expect("src/c.txt:1:hit\n")(tree.Search(ctx, "hit", "src/c.txt", ""))
	expect(".git/d.go:1:hit\n")(tree.Search(ctx, "hit", ".git", ""))
	expect("many:1:line\nmany:2:line\nmany:3:line\nmany:4:line\n" + more)(tree.Search(ctx, "line", "", ""))
	expect("error: missing closing")(tree.Search(ctx, "(", "", ""))
}
