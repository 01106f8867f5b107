package gitflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Commit makes one commit of the work in the job's worktree, which runs the
// user's hooks. An agent's own commits become part of it.
func Commit(ctx context.Context, w *Workspace, summary string) *escalation.Failure {
	return w.locked(ctx, w.Tree, func() *escalation.Failure {
		c := &committing{w: w, byAgent: w.Job.Place.Credit.Agent != "" && w.Job.Step.Kind() != workflows.LandStep}
		if failure := c.gather(ctx); failure != nil {
			return failure
		}
		// Staging takes a while in a large repository, and changes none of the answers.
		asked := make(chan error)
		go func() { asked <- c.learnCustoms(ctx, wordsOf(w.Job, summary, c.own.Subjects)) }()
		staged, err := c.stage(ctx)
		if customsErr := <-asked; err != nil || staged && customsErr != nil {
			return w.Shell.Fail(ctx, cmp.Or(err, customsErr))
		}
		if staged {
			if failure := c.make(ctx); failure != nil {
				return failure
			}
		}
		if err := w.Tree.AgentGit.Retire(ctx); err != nil || !w.clean {
			return w.Shell.Fail(ctx, err)
		}
		w.Shell.WarnIf(w.Tree.Files.HandOver(c.content), "could not note that the worktree is clean")
		return nil
	})
}

// committing is one commit in the making, under its worktree's lock.
type committing struct {
	w       *Workspace
	byAgent bool
	// own is what the agent's own commits give to it.
	own workspace.Commits
	// content is git's id for what is staged.
	content string
	customs
	// unstaged is set once a rehearsal has taken what was staged.
	unstaged bool
}

// gather makes all of an agent's work uncommitted work on the worktree's own branch.
func (c *committing) gather(ctx context.Context) *escalation.Failure {
	w, tree := c.w, c.w.Tree
	tree.RemoveStaleLocks()
	if err := tree.History.Reattach(ctx); err != nil || !c.byAgent {
		return w.Shell.Fail(ctx, err)
	}
	if _, failure := putBack(ctx, w); failure != nil { // The agent's job may have been killed before it could.
		return failure
	}
	var err error
	c.own, err = tree.AgentGit.Commits(ctx)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	// The operator's commits are in the real repository, as are an agent's of format 1.
	settled, err := tree.History.Settled(ctx, w.Start)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	subjects, err := tree.History.Squash(ctx, settled)
	c.own.Subjects = strings.TrimSpace(subjects + "\n" + c.own.Subjects)
	return w.Shell.Fail(ctx, err)
}

// stage puts the work in the index, unless some of it is unwanted. It reports whether there is anything to commit.
func (c *committing) stage(ctx context.Context) (staged bool, err error) {
	w, files := c.w, c.w.Tree.Files
	defer files.Freeze()()
	changed, err := files.Changed(ctx, "HEAD")
	edits := slices.DeleteFunc(changed, func(path string) bool { return !w.inTaskList(path) })
	if err := errors.Join(err, files.Restore(ctx, "HEAD", edits)); err != nil {
		return false, err
	}
	problems, err := unwanted(ctx, w, w.Tree, "HEAD")
	if err != nil {
		return false, err
	}
	if c.byAgent && len(problems) > 0 {
		// With the agent's index gone, ignoring a file is enough to leave it out.
		return false, errors.Join(refusal(problems), w.Tree.AgentGit.Retire(ctx))
	}
	first := c.content == ""
	c.content, staged, err = files.Stage(ctx)
	if err == nil && first {
		warnOfUnwanted(w, problems)
	}
	return staged, err
}

// make commits what is staged.
func (c *committing) make(ctx context.Context) *escalation.Failure {
	if !c.hooked && len(c.own.Merged) == 0 && !c.w.Tree.Merges.UnderWay() {
		return c.record(ctx, c.messages[0])
	}
	hiding, err := c.w.Tree.Files.HideRest(ctx)
	if err != nil {
		return c.w.Shell.Fail(ctx, err)
	}
	c.options = append(c.options, hiding...)
	return c.pastHooks(ctx, c.messages)
}

// record commits without git commit, which would look at every file again. Nothing can change them meanwhile, so the worktree is then clean.
func (c *committing) record(ctx context.Context, message string) *escalation.Failure {
	sh, tree := c.w.Shell, c.w.Tree
	file, err := sh.WriteScratch("commit-message", message)
	if err != nil {
		return sh.Fail(ctx, err)
	}
	// Like git commit, it has the job's environment, which may name the author.
	id, failure := sh.Tool(ctx, "git commit", "git", slices.Concat(c.options, []string{"commit-tree", c.content, "-p", "HEAD", "-F", file}, c.sign)...)
	if failure != nil {
		return cmp.Or(c.w.failInGit(ctx, tree.Repo().Committer().CheckSigner(ctx)), failure)
	}
	if err := tree.Git().Run(ctx, slices.Concat(c.options, []string{"update-ref", "-m", "commit", "HEAD", strings.TrimSpace(id)})...); err != nil {
		return sh.Fail(ctx, err)
	}
	c.w.clean = c.w.Job.Mode == beads.Commit
	return nil
}

// pastHooks runs git commit. It tries again once if a hook has changed the files, as a
// formatter does, and with the next wording if a hook has refused the message.
func (c *committing) pastHooks(ctx context.Context, wordings []string) *escalation.Failure {
	sh, committer := c.w.Shell, c.w.Tree.Repo().Committer()
	for restaged := false; ; {
		passedHook, failure := c.try(ctx, wordings[0])
		if failure == nil || failure.Type != escalation.Error {
			return failure
		}
		if passedHook {
			if err := committer.CheckSigner(ctx); err != nil || len(wordings) == 1 {
				return cmp.Or(c.w.failInGit(ctx, err), failure)
			}
			wordings = wordings[1:]
			continue
		}
		if restaged {
			return failure
		}
		refused := c.content
		staged, err := c.stage(ctx)
		switch {
		case err != nil || c.content == refused:
			return cmp.Or(sh.Fail(ctx, err), failure)
		case !staged: // The hook has undone all of it.
			return nil
		}
		restaged = true
	}
}

// try runs git commit. After a failure it reports whether the pre-commit hook had passed.
func (c *committing) try(ctx context.Context, message string) (passedHook bool, _ *escalation.Failure) {
	sh, history := c.w.Shell, c.w.Tree.History
	if sh.Guarded() {
		var failure *escalation.Failure
		message, passedHook, failure = c.rehearse(ctx, message)
		if message == "" {
			return passedHook, failure
		}
	}
	file, err := sh.WriteScratch("commit-message", message)
	if err != nil {
		return false, sh.Fail(ctx, err)
	}
	passed, err := history.ExpectCommit(c.own.Merged)
	if err != nil {
		return false, sh.Fail(ctx, err)
	}
	_, failure := sh.Tool(ctx, "git commit", "git", slices.Concat(c.options, commitFrom(file))...)
	if failure != nil && len(c.own.Merged) > 0 {
		sh.WarnIf(history.CancelCommit(), "could not take back the parents of a commit")
	}
	return passed(), failure
}

// failInGit is [launch.Shell.Fail], but for a signer that does not sign: no step's work can mend that.
func (w *Workspace) failInGit(ctx context.Context, err error) *escalation.Failure {
	if errors.Is(err, workspace.ErrSigning) {
		return w.Shell.FailAs(escalation.Setup, err)
	}
	return w.Shell.Fail(ctx, err)
}

// failInMerge is failInGit for an error of a merge, which git may have had to sign.
func (w *Workspace) failInMerge(ctx context.Context, err error) *escalation.Failure {
	if git.Refused(err) {
		err = cmp.Or(w.Tree.Repo().Committer().CheckSigner(ctx), err)
	}
	return w.failInGit(ctx, err)
}
