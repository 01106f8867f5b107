package worker

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestScratchFolderHoldsNothingOfAnotherJob(t *testing.T) {
	var r Runner
	root := t.TempDir()
	for i, use := range []func(dir string) error{
		func(string) error { return nil },
		func(dir string) error { return os.WriteFile(filepath.Join(dir, "result.json"), nil, 0o600) },
		func(dir string) error { return os.Chmod(dir, 0o777) },
		os.Remove,
		func(string) error { return nil },
	} {
		dir := filepath.Join(root, string(rune('a'+i)))
		if err := r.makeScratch(dir); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(dir)
		if files, _ := os.ReadDir(dir); err != nil || info.Mode() != fs.ModeDir|0o700 || len(files) > 0 {
			t.Fatalf("job %d got %v with %v: %v", i, info, files, err)
		}
		if err := use(dir); err != nil {
			t.Fatal(err)
		}
		r.leaveScratch(dir)
	}
	if !testkit.Poll(func() bool { left, _ := os.ReadDir(root); return len(left) == 0 }) {
		t.Error("a folder was left")
	}
}
