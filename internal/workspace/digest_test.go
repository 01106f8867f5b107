package workspace

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestDigest(t *testing.T) {
	const commit = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm x"
	const plain, repository = "echo a > f; mkdir state", "git init -q; echo a > f; echo cache > .gitignore; " + commit
	tests := []struct {
		setup, action string
		changed       bool
	}{
		{plain, "echo b > f", true},
		{plain, "rm f", true},
		{plain, "chmod +x f", true},
		{plain, "echo a > f", false},
		{plain, "echo x > state/log", false},
		{repository, "mkdir d; echo x > 'd/ü n'", true},
		{repository, "rm f", true},
		{repository, "echo b > f; " + commit, true},
		{repository + "; echo b > f", "echo c > f", true},
		{repository, "touch f; echo x > cache", false},
	}
	t.Setenv("HOME", t.TempDir())
	for _, tt := range tests {
		root := t.TempDir()
		after := func(script string) string {
			cmd := exec.CommandContext(t.Context(), "/bin/sh", "-ec", script)
			cmd.Dir, cmd.Env = root, testkit.Env(t)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", script, err, out)
			}
			return Digest(t.Context(), root, filepath.Join(root, "state"))
		}
		if changed := after(tt.setup) != after(tt.action); changed != tt.changed {
			t.Errorf("%q after %q: changed = %v", tt.action, tt.setup, changed)
		}
	}
}
