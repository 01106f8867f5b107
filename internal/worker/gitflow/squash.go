package gitflow

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// squash is a landing that puts a pipeline's work on its target as one commit.
type squash struct {
	w *Workspace
	// commit is the branch's last.
	commit string
}

// earlier returns the commit in which a job that was cut short has landed the work, or "".
func (s squash) earlier(ctx context.Context, head string) (string, error) {
	return s.w.Tree.Repo().Git().Output(ctx, "rev-list", "-1", "--grep=^"+landing.CommitTrailer+": "+s.commit, head, "^"+s.w.Job.Place.Base)
}

// absorbed returns the branch's commits whose work a target at head has, though its history lacks them: those of dependencies
// that were squashed or rebased, and the pipeline's own from before a revision. An ordinary merge would bring that work again.
func (s squash) absorbed(ctx context.Context, head string) (commits []string, _ error) {
	repo := s.w.Tree.Repo()
	for _, merged := range s.w.Job.Place.Absorbed {
		shared, err := sharedWith(ctx, s.w, merged, s.commit)
		if err != nil {
			return nil, err
		}
		if shared == "" || slices.Contains(commits, shared) {
			continue
		}
		if held, err := repo.Git().Contains(ctx, head, shared); err != nil {
			return nil, err
		} else if !held {
			commits = append(commits, shared)
		}
	}
	return commits, nil
}

// sharedWith returns the last commit that a branch has of some merged work, or "" if that work's own commits are gone.
func sharedWith(ctx context.Context, w *Workspace, merged, branch string) (string, error) {
	if has, err := w.Tree.Repo().Has(ctx, merged); !has {
		return "", err
	}
	return w.Tree.Repo().Git().Lookup(ctx, "merge-base", merged, branch)
}

// onto returns a commit on top of head with the files of the commit merged, or head if they are the same.
func (s squash) onto(ctx context.Context, head, merged string) (string, error) {
	repo := s.w.Tree.Repo()
	if same, err := repo.Git().Test(ctx, "diff-tree", "--quiet", "-r", head, merged); err != nil || same {
		return head, err
	}
	message, err := s.message(ctx, head)
	if err != nil {
		return "", err
	}
	return repo.Committer().Compose(ctx, merged, message, head)
}

// message has the task or the goal as its subject, and lists the pipeline's own commits.
func (s squash) message(ctx context.Context, head string) (string, error) {
	job, repo := s.w.Job, s.w.Tree.Repo()
	folded, err := repo.Git().Output(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--format=- %s",
		"--grep=^"+workspace.PipelineTrailer+": "+job.ID.Pipeline, s.commit, "^"+head)
	if err != nil {
		return "", err
	}
	say := wordsOf(job, job.Inputs[fold.GoalInput].Value, text.Head(folded, maxBody))
	if job.Task != nil {
		say = wordsOf(job, "", say.folded)
	}
	say.first = cmp.Or(say.first, job.Workflow)
	subject, body := say.under(say.first)
	recent, err := repo.Committer().Subjects(ctx, head)
	switch template := job.Place.Settings.Subject; {
	case template != "":
		subject, body = say.configured(template)
	case followConvention(recent):
		subject, body = say.conventional()
	}
	return s.w.message(subject, body) + landing.CommitTrailer + ": " + s.commit + "\n", err
}
