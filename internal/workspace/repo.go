package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Folder is where a project's worktrees are, from its root.
const Folder = ".ralph/worktrees"

// UnitsFolder is where a unit's private files are, from the root of its workspace.
const UnitsFolder = ".agent/workers"

// reportsFolder is for steps' files that are not to be committed.
const reportsFolder = ".agent/reports"

// Why a project can have no worktrees.
var (
	ErrNoRepository = errors.New("the project is not a git repository")
	ErrNoCommit     = errors.New("the repository has no commit yet")
)

// Repo is the git repository that a project lies in.
type Repo struct {
	// Root is the project's folder, and Prefix its path within the repository, or "".
	Root, Prefix string
	// common is git's own folder, which all worktrees share.
	common string
	git    git.Git
}

// Open finds the repository of the project at root. Git gets the environment env.
func Open(ctx context.Context, root string, env []string) (*Repo, error) {
	r := &Repo{Root: root, git: git.Git{Dir: root, Env: env}}
	out, err := r.git.Output(ctx, "rev-parse", "--git-common-dir", "--show-prefix")
	if err != nil {
		return nil, noRepository(err)
	}
	common, prefix, _ := strings.Cut(out, "\n")
	if r.common, r.Prefix = common, strings.TrimSuffix(prefix, "/"); !filepath.IsAbs(common) {
		r.common = filepath.Join(root, common)
	}
	return r, nil
}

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
	if commit = r.git.Commit(ctx, "HEAD"); commit == "" {
		return "", "", ErrNoCommit
	}
	if r.Prefix != "" && r.git.Run(ctx, "cat-file", "-e", commit+":"+r.Prefix) != nil {
		return "", "", fmt.Errorf("%w that holds %s", ErrNoCommit, r.Prefix)
	}
	ref, _ := r.git.Output(ctx, "symbolic-ref", "--quiet", "HEAD") // It fails for a detached HEAD.
	return commit, strings.TrimPrefix(ref, "refs/heads/"), nil
}

// Uncommitted returns the project's files that differ from HEAD, by their paths from its root.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	entries, err := r.git.Paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".")
	for i, entry := range entries {
		entries[i] = r.inProject(entry[len("XY "):])
	}
	return entries, err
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
	file := filepath.Join(r.common, "info", "exclude")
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

// lock waits for the repository's lock of that name, in all processes. Git
// commands that are given the file hold the lock if this process is killed, so
// that its successor does not cut in on them.
func (r *Repo) lock(ctx context.Context, name string) (held *os.File, unlock func(), err error) {
	path := r.lockFile(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return f, func() {
				_ = unix.Flock(int(f.Fd()), unix.LOCK_UN) // Closing alone would leave it to a hook's children.
				_ = f.Close()
			}, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		return nil, nil, errors.Join(err, f.Close())
	}
}

func (r *Repo) lockFile(name string) string { return filepath.Join(r.common, "ralph-locks", name) }

// locked calls do with git in the project's checkout, under the lock of that name.
func (r *Repo) locked(ctx context.Context, name string, do func(git.Git) error) error {
	g := r.git
	held, unlock, err := r.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	g.Lock = held
	return do(g)
}

// Keep makes a commit stay reachable, under refs/ralph/ and the given name, and returns the ref.
func (r *Repo) Keep(ctx context.Context, name, commit string) (string, error) {
	ref := "refs/ralph/" + name
	return ref, r.git.Run(ctx, "update-ref", ref, commit)
}

// Keeps reports whether Keep has made any ref under that name.
func (r *Repo) Keeps(ctx context.Context, name string) bool {
	ref, _ := r.git.Output(ctx, "for-each-ref", "--count=1", "refs/ralph/"+name+"/")
	return ref != ""
}
