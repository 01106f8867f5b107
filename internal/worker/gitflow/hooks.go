package gitflow

import (
	"context"
	"errors"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
)

// rehearse runs the user's hooks in the sandbox, by making the commit in a private repository, and stages what they
// have changed. The real commit, which may need the user's key, then runs no hook. It returns the message as the hooks
// have left it, or "" if they have failed or left nothing to commit. PassedHook is as for [committing.try].
func (c *committing) rehearse(ctx context.Context, message string) (_ string, passedHook bool, _ *escalation.Failure) {
	sh, private := c.w.Shell, c.w.Tree.AgentGit
	if c.unstaged {
		if staged, err := c.stage(ctx); !staged {
			return "", false, sh.Fail(ctx, err)
		}
	}
	c.unstaged = true
	if passedHook, failure := c.commitPrivately(ctx, message); failure != nil {
		return "", passedHook, failure
	}
	message, err := private.Message(ctx)
	if err != nil {
		return "", false, sh.Fail(ctx, err)
	}
	staged, err := c.stage(ctx)
	if err := errors.Join(err, private.Retire(ctx)); err != nil || !staged {
		return "", false, sh.Fail(ctx, err)
	}
	return message, true, nil
}

// commitPrivately moves what is staged to a new private repository, and runs git commit there.
func (c *committing) commitPrivately(ctx context.Context, message string) (passedHook bool, failure *escalation.Failure) {
	sh, tree := c.w.Shell.ForWorkflow(), c.w.Tree
	hooks, hooksErr := tree.Repo().Committer().HooksFolder(ctx, tree, c.options)
	file, err := sh.WriteScratch("commit-message", message)
	if err := errors.Join(hooksErr, err); err != nil {
		return false, sh.Fail(ctx, err)
	}
	failure = inPrivate(ctx, sh, tree, func() *escalation.Failure {
		passed, err := tree.AgentGit.ExpectCommit(c.own.Merged)
		if err != nil {
			return sh.Fail(ctx, err)
		}
		defer func() { passedHook = passed() }()
		return sh.Hooked(ctx, "git commit", git.WithHooks(hooks, slices.Concat(c.options, commitFrom(file)))...)
	})
	return passedHook, failure
}

// commitFrom returns the arguments of git commit with the message in a file.
func commitFrom(file string) []string {
	return []string{"commit", "--quiet", "--cleanup=whitespace", "--file", file}
}
