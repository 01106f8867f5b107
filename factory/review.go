package factory

import (
	"cmp"
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
)

// Review is what there is to know of a pipeline's work, in order to merge, revise or discard it.
type Review struct {
	// Why is as in a report.
	Standing
	// Description is its task's.
	Description string
	// After holds the ids of the pipelines that it was built on.
	After []string
	// Revisions are the notes that it has been revised with, oldest first.
	Revisions []string
	// Accounts has an entry for each step that has something to tell.
	Accounts []Account
	// Files are those of its own work, apart from its dependencies'. That work lies
	// between the commits From and To. All three are zero in a shared workspace.
	Files    []ChangedFile
	From, To string
	// Unseen says why git could not show the work, or is "".
	Unseen string
}

// Account is what one step has said of its work. Its texts are an agent's or a script's own.
type Account struct {
	Step, Agent string
	State       beads.BeadState
	Summary     string
	// Remarks are the factory's warnings about the step, and its agent's reason for changing the checks.
	Remarks []string
	// Verdict and Report are those of a step with a gate, and FollowUps are what that report leaves for later.
	Verdict, Report string
	FollowUps       []string
}

// ChangedFile is a file that a pipeline's work touches.
type ChangedFile struct {
	// Path is from the repository's top.
	Path string
	// Added and Deleted count lines, which a binary file does not have.
	Added, Deleted int
	Binary         bool
}

// Reviews returns the work of the named pipelines, oldest first. With no name it takes every pipeline whose work is ready
// or in a pull request, and those of the latest ten to have ended that the operator has neither merged nor discarded.
func (f *Factory) Reviews(ctx context.Context, names ...string) ([]Review, error) {
	defer f.site.Client.StayConnected(ctx)()
	if err := f.Collect(ctx); err != nil {
		return nil, err
	}
	all, err := inspect.Reviews(ctx, f.site, names)
	return convert(all, func(r inspect.Review) Review {
		p, view := r.Pipeline, viewPipeline(r.Pipeline, r.State)
		view.Proof = r.Proof
		return Review{
			Standing: Standing{view, r.Why}, Description: cmp.Or(p.Task, &beads.Task{}).Description,
			After: p.After, Revisions: p.Revisions, Accounts: convert(r.Accounts, func(a inspect.Account) Account { return Account(a) }),
			Files: convert(r.Files, func(file inspect.File) ChangedFile { return ChangedFile(file) }), From: r.From, To: r.To, Unseen: r.Unseen,
		}
	}), err
}
