package product

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestCheck(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [root] {with} signs*")
	for name, content := range map[string]string{"a.txt": "x", "empty.md": "", "deep/er/b.go": "x", "hollow/empty": "", "app/[id].tsx": "x"} {
		testkit.Write(t, filepath.Join(root, name), content)
	}
	values := map[string]string{"inputs.star": "*", "inputs.dir": "deep", "inputs.none": ""}
	for entry, want := range map[string]string{
		"a.txt":                  "",
		"./**/*.go":              "",
		"*.{md,txt}":             "",
		"deep":                   "",
		"app/[id].tsx":           "",
		"{{inputs.dir}}/**/*.go": "",
		"*.md":                   "*.md is empty",
		"hollow":                 "hollow is empty",
		"b.go":                   "b.go does not exist",
		"{{inputs.star}}.txt":    "*.txt does not exist",
		"{{inputs.none}}":        " does not exist",
	} {
		if got := strings.Join(Check(root, Paths([]string{entry}, values), time.Time{}), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
	if got := Check(root, Paths([]string{"deep"}, nil), time.Now()); len(got) != 1 || !strings.Contains(got[0], "was there before") {
		t.Errorf("an old folder: %q", got)
	}
}
