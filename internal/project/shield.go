package project

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Shield keeps git clean -fdx away from a state folder that lies in the
// project's work tree, as it does when git init came after the first run.
// Git spares a nested repository, so the folder is made to look like one, and
// is excluded so that git add does not trip over it.
func (p Project) Shield(ctx context.Context, stateDir string) error {
	rel, marker := p.Relative(stateDir), filepath.Join(stateDir, ".git")
	if filepath.IsAbs(rel) || strings.HasPrefix(rel, ".git/") || exists(marker) {
		return nil
	}
	repo, err := workspace.Open(ctx, string(p), nil)
	if err != nil {
		return nil //nolint:nilerr // It is not a git project, so there is nothing to guard against.
	}
	if err := repo.Exclude(rel); err != nil {
		return err
	}
	_, err = git.Output(ctx, stateDir, "init", "--quiet", "--template=")
	return err
}
