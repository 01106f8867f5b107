// Package git runs the git command.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// locators would point git at another repository than the one it is run in.
// They are set, for one, when the factory is started from a hook.
var locators = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

// Output runs git in dir, and returns what it printed without the last newline.
// It takes no optional lock, so it never gets in the way of the user's own git.
// A repository in the home folder does not count for the folders below it.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locators, name)
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0")
	if home, err := os.UserHomeDir(); err == nil {
		cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+home+":"+os.Getenv("GIT_CEILING_DIRECTORIES"))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
