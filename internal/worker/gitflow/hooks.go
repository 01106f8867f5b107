package gitflow

import (
	"cmp"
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
	w, private := c.w, c.w.Tree.AgentGit
	sh := w.Shell.ForWorkflow()
	hooks, err := w.Tree.Repo().Committer().HooksFolder(ctx, w.Tree, c.options)
	if err := errors.Join(err, private.Retire(ctx)); err != nil {
		return false, sh.Fail(ctx, err)
	}
	variables, err := private.Lend(ctx, w.Job.First, sh.Getenv)
	if err != nil {
		return false, sh.Fail(ctx, err)
	}
	defer func() {
		ctx, cancel := git.Linger(ctx)
		defer cancel()
		_, err := private.Reclaim(ctx)
		failure = cmp.Or(failure, sh.Fail(ctx, err))
	}()
	defer sh.Setenv(variables)()
	file, fileErr := sh.WriteScratch("commit-message", message)
	passed, err := private.ExpectCommit(c.own.Merged)
	if err := errors.Join(fileErr, err); err != nil {
		return false, sh.Fail(ctx, err)
	}
	failure = sh.Hooked(ctx, "git commit", git.WithHooks(hooks, slices.Concat(c.options, commitFrom(file)))...)
	return passed(), failure
}

// commitFrom returns the arguments of git commit with the message in a file.
func commitFrom(file string) []string {
	return []string{"commit", "--quiet", "--cleanup=whitespace", "--file", file}
}
