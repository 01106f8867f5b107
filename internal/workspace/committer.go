package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// ErrSigning is a signer that does not sign, as when its key is locked or missing.
var ErrSigning = errors.New("git cannot sign a commit")

// Committer knows how the user's repository wants commits made.
type Committer struct{ repo *Repo }

// Committer returns the repository's.
func (r *Repo) Committer() Committer { return Committer{r} }

// Options returns git's options for a command in a worktree that runs the user's hooks. A folder of hooks
// that depends on untracked files, as husky's does, is missing from a worktree, so the checkout's is used.
func (c Committer) Options(ctx context.Context) ([]string, error) {
	options, g := slices.Concat(git.Quiet, c.repo.Identity(ctx)), c.repo.git
	g.Dir = c.repo.top()
	hooks, err := g.Lookup(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil || hooks == "" || filepath.IsAbs(hooks) {
		return options, err
	}
	if filepath.IsLocal(hooks) {
		if untracked, err := g.Output(ctx, "--literal-pathspecs", "ls-files", "--others", "--", hooks); untracked == "" {
			return options, err
		}
	}
	return append(options, "-c", "core.hooksPath="+filepath.Join(g.Dir, hooks)), nil
}

// commitHooks are those that git commit runs.
var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// HooksFolder returns where git would look for hooks in a tree, given [Committer.Options].
func (c Committer) HooksFolder(ctx context.Context, t *Tree, options []string) (string, error) {
	return t.git.Output(ctx, slices.Concat(options, []string{"rev-parse", "--path-format=absolute", "--git-path", "hooks"})...)
}

// HasHooks reports whether git commit would run a hook in a tree, given [Committer.Options].
func (c Committer) HasHooks(ctx context.Context, t *Tree, options []string) (bool, error) {
	folder, err := c.HooksFolder(ctx, t, options)
	if err != nil || slices.ContainsFunc(commitHooks, func(hook string) bool { return exists(filepath.Join(folder, hook)) }) {
		return true, err
	}
	configured, err := t.git.Lookup(ctx, "config", "--get-regexp", `^hook\.`) // Later versions of git take hooks from there too.
	return configured != "", err
}

// SignOptions returns what has git commit-tree sign as git commit would.
func (c Committer) SignOptions(ctx context.Context) ([]string, error) {
	if signs, err := c.signs(ctx); !signs {
		return nil, err
	}
	return []string{"-S"}, nil
}

func (c Committer) signs(ctx context.Context) (bool, error) {
	signs, err := c.repo.git.Lookup(ctx, "config", "--type=bool", "commit.gpgSign")
	return signs == "true", err
}

// CheckSigner returns [ErrSigning] if commits are to be signed, and cannot be.
func (c Committer) CheckSigner(ctx context.Context) error {
	if signs, err := c.signs(ctx); !signs {
		return err
	}
	nothing, err := c.repo.git.Output(ctx, "mktree")
	if err != nil {
		return err
	}
	_, err = c.repo.commitTree(ctx, nothing, "A trial of the signer", "-S")
	if git.Refused(err) {
		return fmt.Errorf("%w; unlock or mend the signer, and retry: %w", ErrSigning, err)
	}
	return err
}

// Subjects returns the subjects of the latest commits up to one, less merges and the factory's own.
func (c Committer) Subjects(ctx context.Context, upTo string) ([]string, error) {
	return c.repo.git.Paths(ctx, "log", "-z", "-20", "--no-merges", "--no-show-signature", "--format=%s",
		"--invert-grep", "--grep=^"+PipelineTrailer+": ", upTo, "--")
}

// commitTree makes a commit of one of git's trees, with more options for git commit-tree.
func (r *Repo) commitTree(ctx context.Context, content, message string, options ...string) (string, error) {
	g := r.git
	g.Stdin = message
	return g.Output(ctx, slices.Concat(r.Identity(ctx), []string{"commit-tree", content}, options)...)
}

// ExpectCommit readies the tree for a git commit, which is to have more parents if any are given.
// It returns a function that tells, should the commit fail, whether the pre-commit hook had passed.
func (h History) ExpectCommit(parents []string) (passedHook func() bool, err error) {
	return expectCommit(h.tree.admin(""), parents)
}

// ExpectCommit is [History.ExpectCommit] for the agent's repository, just after it was made.
func (a AgentGit) ExpectCommit(parents []string) (passedHook func() bool, err error) {
	return expectCommit(a.path(""), parents)
}

func expectCommit(folder string, parents []string) (passedHook func() bool, err error) {
	message := filepath.Join(folder, messageFile)
	err = os.RemoveAll(message)
	if err == nil && len(parents) > 0 {
		err = store.WriteFile(filepath.Join(folder, mergeHead), []byte(strings.Join(parents, "\n")+"\n"))
	}
	return func() bool { return exists(message) }, err
}

// Message returns the message of the last commit in the agent's repository.
func (a AgentGit) Message(ctx context.Context) (string, error) {
	if !a.usable(ctx) {
		return "", errors.New("a hook has broken the repository that it was given")
	}
	return a.git().Output(ctx, "log", "-1", "--no-show-signature", "--format=%B", "HEAD", "--")
}

// CancelCommit takes back the parents that were given to [History.ExpectCommit].
func (h History) CancelCommit() error { return os.RemoveAll(h.tree.admin(mergeHead)) }

// Compose returns a new commit with the files of another, or of one of git's trees. It is signed if the user's are, and moves no ref.
func (c Committer) Compose(ctx context.Context, files, message string, parents ...string) (string, error) {
	options, err := c.SignOptions(ctx)
	if err != nil {
		return "", err
	}
	for _, parent := range parents {
		options = append(options, "-p", parent)
	}
	return c.repo.commitTree(ctx, files+"^{tree}", message, options...)
}

// CommitFiles commits the tree's work without the user's hooks, and returns the new HEAD, or the old one if there is no work.
func (h History) CommitFiles(ctx context.Context, message string) (string, error) {
	t := h.tree
	head, err := t.Head(ctx)
	if err != nil || !t.Files.Dirty(ctx) {
		return head, err
	}
	content, err := t.Files.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return h.moveTo(ctx, content, message, head)
}

// moveTo makes a commit of the tree's files, which git knows as content, and moves HEAD to it.
func (h History) moveTo(ctx context.Context, content, message string, parents ...string) (string, error) {
	t := h.tree
	commit, err := t.repo.Committer().Compose(ctx, content, message, parents...)
	if err != nil {
		return "", err
	}
	t.Files.forget()
	return commit, t.git.Run(ctx, "reset", "--quiet", commit)
}
