package project

import (
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestFindStopsShortOfHome(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for _, file := range []string{".ralph/config.yaml", "loose/deep/f", "repo/.git", "repo/src/f", "repo/app/.ralph/f", "repo/app/src/f"} {
		testkit.Write(t, filepath.Join(home, file), "")
	}
	for from, want := range map[string]string{"loose/deep": "loose/deep", "repo/src": "repo", "repo/app/src": "repo/app"} {
		if got, err := Find(filepath.Join(home, from)); err != nil || string(got) != filepath.Join(home, want) {
			t.Errorf("from %s: got %s, %v; want %s", from, got, err, want)
		}
	}
}
