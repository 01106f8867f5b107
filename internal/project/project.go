// Package project finds a project's root, its files and its state folder.
package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Project is the absolute path of a project's root.
type Project string

// Find returns the nearest folder from dir upwards, short of the home folder,
// that holds .ralph or .git. Without one, dir itself is the root. From inside a
// pipeline's worktree it is the project that the worktree belongs to.
func Find(dir string) (Project, error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && !isDir(start) {
		return "", fmt.Errorf("%s is not a folder", dir)
	} else if err != nil {
		return "", err
	}
	if root := workspace.ProjectOf(start); root != "" {
		return Project(root), nil
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	for at := start; at != home; at = filepath.Dir(at) {
		if isDir(filepath.Join(at, ".ralph")) || exists(filepath.Join(at, ".git")) {
			return Project(at), nil
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return Project(start), nil
}

// Path returns path, taken from the root unless it is absolute.
func (p Project) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(p), path)
}

// Relative is the reverse of Path. A path outside the project stays absolute.
func (p Project) Relative(path string) string {
	if rel, err := filepath.Rel(string(p), path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// ConfigFile returns the path of the configuration, which need not exist.
func (p Project) ConfigFile() string {
	if short := p.Path(".ralph/config.yml"); exists(short) && !exists(p.Path(".ralph/config.yaml")) {
		return short
	}
	return p.Path(".ralph/config.yaml")
}

// StateDir returns where the project keeps its state unless told otherwise:
// under git's common folder, out of reach of git clean, or else under .ralph.
// A store that exists wins, so that a later git init hides nothing.
func (p Project) StateDir(ctx context.Context) string {
	plain := p.Path(".ralph/state")
	if store.Dir(plain).Exists() {
		return plain
	}
	if isDir(p.Path(".git")) {
		return p.Path(".git/ralph")
	}
	if common, err := git.Output(ctx, string(p), "rev-parse", "--git-common-dir"); err == nil {
		return filepath.Join(p.Path(common), "ralph")
	}
	return plain
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
