package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

var patternSigns = regexp.MustCompile(`[\\*?\[ ]`)

// Shield keeps git clean -fdx away from a state folder that lies in the
// project's work tree, as it does when git init came after the first run.
// Git spares a nested repository, so the folder is made to look like one, and
// is excluded so that git add does not trip over it.
func (p Project) Shield(ctx context.Context, stateDir string) error {
	rel, marker := p.Relative(stateDir), filepath.Join(stateDir, ".git")
	if filepath.IsAbs(rel) || strings.HasPrefix(rel, ".git/") || exists(marker) {
		return nil
	}
	out, err := git.Output(ctx, string(p), "rev-parse", "--show-prefix", "--git-path", "info/exclude")
	if err != nil {
		return nil //nolint:nilerr // It is not a git project, so there is nothing to guard against.
	}
	prefix, exclude, _ := strings.Cut(out, "\n")
	if err := appendLine(p.Path(exclude), "/"+patternSigns.ReplaceAllString(prefix+rel, `\$0`)+"/"); err != nil {
		return err
	}
	_, err = git.Output(ctx, stateDir, "init", "--quiet", "--template=")
	return err
}

func appendLine(file, line string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n" + line + "\n")
	return errors.Join(err, f.Close())
}
