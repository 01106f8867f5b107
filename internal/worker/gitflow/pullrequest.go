package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/forge/github"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/writeup"
)

// proposer is a landing through a pull request. It only ever adds commits to the branch, and never forces a push.
type proposer struct {
	*protocol.Proposal
	w     *Workspace
	forge forge.Forge
	// repository is the address of the one that the pull request goes to.
	repository string
	remotes    forge.Remotes
	// pull is zero until there is one. One that an earlier job has opened has only what [forge.Forge.Find] gives.
	pull forge.Pull
	// base is the branch that it is to go to, and baseTip that branch's last commit, or "" where that cannot matter.
	base, baseTip string
	intake        intake
}

// propose pushes the branch, and opens its pull request or brings that up to date. If the operator has asked for a merge, it then merges it.
func propose(ctx context.Context, w *Workspace, commit string, resolver Resolver) (Landing, *escalation.Failure) {
	p := proposer{Proposal: w.Job.Place.Proposal, w: w, forge: forgeOf(w), intake: intake{w: w, resolver: resolver, head: commit}}
	failure := p.patiently(ctx, p.survey)
	switch {
	case failure != nil:
	case p.pull.State != forge.Merged:
		failure = p.update(ctx)
	case p.Reworked && p.URL != "":
		w.Shell.Warn("the pull request was merged before this revision, which stays on " + w.Job.Place.Branch)
	}
	landing := Landing{Commit: p.intake.head, URL: p.pull.URL, Summary: p.pull.URL, Left: p.pull.URL != ""}
	if failure == nil && w.Job.Place.Merge != nil {
		landing.Summary += " is merged"
		landing.Squashed, failure = p.merge(ctx)
	}
	switch {
	case failure != nil:
		return Landing{Commit: p.intake.head, Red: p.intake.red}, failure
	case p.pull.URL == "":
		landing.Summary = p.base + " has all of the work already, so no pull request is opened"
	}
	return landing, nil
}

func forgeOf(w *Workspace) forge.Forge {
	return github.In(w.Shell.Outside().Dir, w.Shell.Environ())(forge.Options{})
}

// patiently does something that can be done again, and waits out the forge's limits and outages.
func (p *proposer) patiently(ctx context.Context, do func(context.Context) error) *escalation.Failure {
	sh := p.w.Shell
	err := forge.Patiently(ctx, func(cause error, wait time.Duration) {
		sh.Announce(sh.Masker.String(fmt.Sprintf("trying again in %v: %s", wait, text.Line(cause.Error()))))
	}, func() error { return do(ctx) })
	if errors.Is(err, forge.ErrAccess) {
		return sh.FailAs(escalation.Setup, err)
	}
	return sh.Fail(ctx, err)
}

// update takes in what others have pushed, pushes, and tells the forge.
func (p *proposer) update(ctx context.Context) *escalation.Failure {
	if failure := p.takeIn(ctx); failure != nil {
		return failure
	}
	if p.pull.URL == "" && p.baseTip != "" {
		if same, err := p.w.Tree.Git().Test(ctx, "diff", "--quiet", "--no-ext-diff", p.baseTip+"..."+p.intake.head, "--"); err != nil || same {
			return p.w.Shell.Fail(ctx, err)
		}
	}
	if failure := p.push(ctx); failure != nil {
		return failure
	}
	if p.pull.URL != "" {
		return p.patiently(ctx, p.amend)
	}
	if err := p.w.Notes.SetProposing(); err != nil {
		return p.w.Shell.Fail(ctx, err)
	}
	return p.patiently(ctx, p.open)
}

// takeIn merges into the branch the commits that others have pushed to it, and its base if that is called for.
func (p *proposer) takeIn(ctx context.Context) *escalation.Failure {
	var theirs string
	if p.pull.URL != "" || len(p.Former) > 0 {
		failure := p.patiently(ctx, func(ctx context.Context) (err error) {
			theirs, err = p.remotes.FetchHead(ctx, p.w.Job.Place.Branch)
			return err
		})
		if failure != nil {
			return failure
		}
	}
	if err := p.checkNotRewritten(ctx, theirs); err != nil {
		return p.w.Shell.Fail(ctx, err)
	}
	if failure := p.intake.merge(ctx, "the commits that were pushed to the pull request", theirs, nil); failure != nil || p.baseTip == "" {
		return failure
	}
	absorbed, err := p.intake.absorbed(ctx, p.baseTip, p.Under)
	if err != nil {
		return p.w.Shell.Fail(ctx, err)
	}
	name := "the branch " + p.base
	if len(absorbed) == 0 && !p.CatchUp {
		if p.w.Job.Place.Merge == nil {
			return nil
		}
		// A needless commit would have the forge's checks run again, and may cost the pull request its approvals.
		if passes, failure := p.intake.passes(ctx, name, p.baseTip); passes || failure != nil {
			return failure
		}
	}
	p.intake.base = p.baseTip
	return p.intake.merge(ctx, name, p.baseTip, absorbed)
}

// checkNotRewritten refuses to bring back commits that someone has forced off the pull request since the branch last followed it.
func (p *proposer) checkNotRewritten(ctx context.Context, theirs string) error {
	if theirs == "" || p.Pushed == "" || p.URL == "" {
		return nil
	}
	g := p.w.Tree.Git()
	if ours, _ := g.Contains(ctx, p.intake.head, p.Pushed); !ours { // Git may have lost a commit that the branch has left behind.
		return nil
	}
	if kept, err := g.Contains(ctx, theirs, p.Pushed); err != nil || kept {
		return err
	}
	return fmt.Errorf("someone has rewritten the pull request's branch meanwhile, and a push would bring back what they dropped\n"+
		"To go on from theirs, run `git rebase --onto %.12s %.12s` in the worktree, and retry", theirs, p.Pushed)
}

// push sends the branch, once land_check has passed on it.
func (p *proposer) push(ctx context.Context) *escalation.Failure {
	w := p.w
	if failure := w.locked(ctx, w.Tree, func() *escalation.Failure { return landCheck(ctx, w, w.Job.Step.Verify) }); failure != nil {
		return failure
	}
	options, err := w.Tree.Repo().Committer().Options(ctx)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	ref := "refs/heads/" + w.Job.Place.Branch
	var refused *escalation.Failure
	failure := p.patiently(ctx, func(ctx context.Context) error {
		_, refused = w.Shell.Outside().Tool(ctx, "git push", "git", append(options, "push", "--quiet", "--", p.remotes.Push, ref+":"+ref)...)
		if refused != nil {
			return forge.PushOutage(refused.Output)
		}
		return nil
	})
	return cmp.Or(failure, refused)
}

func (p *proposer) open(ctx context.Context) (err error) {
	job, g := p.w.Job, p.w.Tree.Git()
	commits, err := g.Output(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--format=- %s", "HEAD", "^"+job.Place.Base, "^"+cmp.Or(p.baseTip, job.Place.Base))
	if err != nil {
		return err
	}
	template, err := writeup.Template(ctx, g, cmp.Or(p.baseTip, job.Place.Base))
	if err != nil {
		return err
	}
	mask := p.w.Shell.Masker.String
	p.w.Shell.Announce("gh pr create")
	p.pull.URL, err = p.forge.Open(ctx, forge.Proposal{
		Owner: p.remotes.Owner, Branch: job.Place.Branch, Base: p.base, Draft: p.doubted(),
		Title: mask(writeup.Title(job)), Body: mask(writeup.Body(job, p.repository, commits, template)),
	})
	return err
}

func (p *proposer) doubted() bool { return p.Proof != nil && p.Proof.Verdict == beads.Doubted }

// amend tells a pull request of a push. It leaves the title and the body alone, which people may have edited.
func (p *proposer) amend(ctx context.Context) error {
	if p.pull.State == forge.Open && isPipelines(p.pull.Base) && p.pull.Base != p.base {
		if err := p.forge.Retarget(ctx, p.pull, p.base); err != nil {
			return err
		}
	}
	say := func(key, body string) error {
		return p.forge.Comment(ctx, p.pull.URL, key, p.w.Shell.Masker.String(body))
	}
	if p.URL != "" && p.Reworked && p.doubted() { // A new pull request has its doubts in its body.
		if err := say("doubts "+p.intake.head, writeup.Doubts(p.Proposal, p.intake.head)); err != nil {
			return err
		}
		if !p.pull.Draft {
			if err := p.forge.MarkDraft(ctx, p.pull); err != nil {
				return err
			}
		}
	}
	for _, review := range p.Reviews {
		if err := say("review "+review.ID, writeup.Reply(p.Proposal, review, p.intake.head)); err != nil {
			return err
		}
	}
	return nil
}

// merge has the forge merge the pull request. It returns what [beads.Result] calls Squashed.
func (p *proposer) merge(ctx context.Context) (squashed string, _ *escalation.Failure) {
	w, head := p.w, p.intake.head
	failure := p.patiently(ctx, func(ctx context.Context) error {
		merged, err := p.forge.Merge(ctx, p.pull, head, w.Job.Place.Merge.Squash)
		if err == nil {
			squashed, err = p.remotes.Squashed(ctx, p.base, merged, head)
		}
		if err == nil && w.Job.Task != nil && w.Job.Task.URL != "" && !w.Job.Unticked {
			err = p.forge.CloseIssue(ctx, w.Job.Task.URL)
		}
		return err
	})
	return squashed, failure
}

// checkPullMerged refuses the operator's word that a pull request is merged, if the forge says otherwise.
func checkPullMerged(ctx context.Context, w *Workspace) error {
	pull, err := forgeOf(w).Pull(ctx, w.Job.Place.Proposal.URL)
	if err == nil && pull.State != forge.Merged {
		return fmt.Errorf("%s is not merged", pull.URL)
	}
	return err
}
