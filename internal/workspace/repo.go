package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// UnitsFolder is where a unit's private files are, from the root of its workspace.
const UnitsFolder = ".agent/workers"

// ReportsFolder is for steps' files that are not to be committed.
const ReportsFolder = ".agent/reports"

// Why a project can have no worktrees.
var (
	ErrNoRepository = errors.New("the project is not a git repository")
	ErrNoCommit     = errors.New("the repository has no commit yet")
)

// Repo is the git repository that a project lies in.
type Repo struct {
	// Root is the project's folder, and Prefix its path within the repository, or "".
	Root, Prefix string
	// OnAside, if set, is told of each folder to which something has been moved out of a worktree.
	OnAside func(folder string)
	// common is git's own folder, which all worktrees share, and checkoutAdmin is its folder for the project's checkout.
	common, checkoutAdmin string
	git                   git.Git
	places                places
}

// Open finds the repository of the project at root. Git gets the environment env.
func Open(ctx context.Context, root string, env []string) (*Repo, error) {
	r := &Repo{Root: root, git: git.Git{Dir: root, Env: env}}
	out, err := r.git.Output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-prefix")
	if err != nil {
		return nil, noRepository(err)
	}
	r.common, out, _ = strings.Cut(out, "\n")
	r.checkoutAdmin, out, _ = strings.Cut(out, "\n")
	r.Prefix, r.places = strings.TrimSuffix(out, "/"), places{repo: r}
	return r, nil
}

// PlaceTrees names the folder that the configuration wants new worktrees in, or "" for the standard one.
func (r *Repo) PlaceTrees(folder string) { r.places.configured = folder }

// top returns the top of the project's checkout.
func (r *Repo) top() string { return filepath.Join(r.Root, r.inProject("")) }

// noRepository keeps git's words only if they say more, as of a repository that another user owns.
func noRepository(err error) error {
	if strings.Contains(err.Error(), "not a git repository") {
		return ErrNoRepository
	}
	return err
}

// Git returns git in the project's own checkout.
func (r *Repo) Git() git.Git { return r.git }

// Head returns the commit that the project's checkout is at, and its branch if it is on one.
func (r *Repo) Head(ctx context.Context) (commit, branch string, err error) {
	commit, err = r.git.Commit(ctx, "HEAD")
	if commit == "" {
		return "", "", cmp.Or(err, ErrNoCommit)
	}
	if r.Prefix != "" {
		if held, err := r.git.Test(ctx, "rev-parse", "--verify", "--quiet", commit+":"+r.Prefix); !held {
			return "", "", cmp.Or(err, fmt.Errorf("%w that holds %s", ErrNoCommit, r.Prefix))
		}
	}
	ref, err := r.git.HeadRef(ctx)
	return commit, strings.TrimPrefix(ref, "refs/heads/"), err
}

// Uncommitted returns the project's files that differ from HEAD, by their paths from its root.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	entries, err := r.git.Paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".")
	for i, entry := range entries {
		entries[i] = r.inProject(entry[len("XY "):])
	}
	return entries, err
}

// Untracked returns the files at or below some paths from the project's root that git does not track, ignored or not.
func (r *Repo) Untracked(ctx context.Context, paths []string) ([]string, error) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !exists(filepath.Join(r.Root, path)) })
	if len(paths) == 0 {
		return nil, nil
	}
	files, err := r.git.Paths(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "--others", "--"}, paths...)...)
	return slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "/") }), err
}

// inProject turns a path from the repository's top into one from the project's root.
func (r *Repo) inProject(path string) string {
	rel, _ := filepath.Rel(filepath.Join("/", r.Prefix), "/"+path) // Both are absolute.
	return rel
}

// inRepository is the reverse of inProject.
func (r *Repo) inRepository(path string) string { return filepath.Join(r.Prefix, path) }

// Identity returns options that give git an identity, if the user has configured none.
func (r *Repo) Identity(ctx context.Context) []string {
	if r.git.Run(ctx, "-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT") == nil {
		return nil
	}
	return []string{"-c", "user.name=RALPH Factory", "-c", "user.email=ralph-factory@localhost"}
}

var patternSigns = regexp.MustCompile(`[\\*?\[ ]`)

// Exclude has git ignore folders of the project, without a change to any tracked file.
func (r *Repo) Exclude(folders ...string) error {
	file := r.excludeFile()
	content, _ := os.ReadFile(file) // It need not exist.
	var missing strings.Builder
	for _, folder := range folders {
		line := "/" + patternSigns.ReplaceAllString(r.inRepository(folder), `\$0`) + "/"
		if !slices.Contains(strings.Split(string(content), "\n"), line) {
			missing.WriteString(line + "\n")
		}
	}
	if missing.Len() == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n" + missing.String())
	return errors.Join(err, f.Close())
}

// Keep makes a commit stay reachable, under refs/ralph/ and the given name, and returns the ref.
func (r *Repo) Keep(ctx context.Context, name, commit string) (string, error) {
	ref := "refs/ralph/" + name
	return ref, r.git.Run(ctx, "update-ref", ref, commit)
}

// Keeps reports whether Keep has made any ref under that name.
func (r *Repo) Keeps(ctx context.Context, name string) (bool, error) {
	ref, err := r.git.Output(ctx, "for-each-ref", "--count=1", "refs/ralph/"+name+"/")
	return ref != "", err
}
