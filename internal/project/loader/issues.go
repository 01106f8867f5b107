package loader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/forge/github"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// NamesIssues reports whether a request's tasks are a forge's issues. A file or folder of that name wins.
func (l Loader) NamesIssues(r Request) bool {
	_, err := os.Lstat(filepath.Join(l.Dir, r.Tasks))
	return err != nil && github.IsSource(r.Tasks)
}

// NumbersIssues reports whether a request names its issues one by one.
func (l Loader) NumbersIssues(r Request) bool {
	q, _ := github.ParseSource(r.Tasks) // What cannot be read names none.
	return l.NamesIssues(r) && len(q.Numbers) > 0
}

// issues returns the issues that a request selects, and their source as it is journalled.
func (l Loader) issues(ctx context.Context, r Request) (source string, _ *tasks.List, _ error) {
	q, err := github.ParseSource(r.Tasks)
	if err != nil {
		return "", nil, err
	}
	q.Labels = r.Labels
	var backlog forge.Backlog
	err = l.ask(ctx, r, func() (err error) {
		backlog, err = l.Forge(forge.Options{}).Issues(ctx, q)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	list, err := tasks.FromIssues(backlog.Issues)
	return backlog.Source, list, err
}

// ask does something with the forge. A patient loader waits out its limits and outages.
func (l Loader) ask(ctx context.Context, r Request, do func() error) error {
	if !l.Patient {
		return do()
	}
	return forge.Patiently(ctx, func(cause error, wait time.Duration) {
		r.Warn(fmt.Sprintf("trying again in %v: %s", wait, text.Line(cause.Error())))
	}, do)
}

// Approach readies the definitions that land by a pull request. It refuses them if the forge cannot be used, but not for an outage,
// which may be over by then. Issues start from the forge's branch if the checkout is only behind it, since others' work is merged there.
func (l Loader) Approach(ctx context.Context, r Request, definitions []beads.Definition) error {
	i := slices.IndexFunc(definitions, func(d beads.Definition) bool { return d.Workflow.Land == workflows.LandPR })
	if i < 0 {
		return nil
	}
	repository, err := l.Forge(forge.Options{Env: definitions[i].Workflow.Env}).Repository(ctx)
	switch {
	case forge.IsOutage(err):
		r.Warn("the forge does not answer, and a landing will wait for it: " + text.Line(err.Error()))
		return nil
	case err != nil:
		return protocol.Invalid(fmt.Errorf("land: pr: %w", err))
	case l.NamesIssues(r):
		if err := l.catchUp(ctx, repository, definitions[i].Git); err != nil {
			r.Warn("the work starts from your checkout, since its branch could not be fetched: " + text.Line(err.Error()))
		}
	}
	return nil
}

func (l Loader) catchUp(ctx context.Context, repository string, start *beads.Git) error {
	repo, err := workspace.Open(ctx, string(l.Project), l.Env)
	if err != nil {
		return err
	}
	remotes, err := forge.FindRemotes(ctx, repo.Git(), repository, start.Target)
	if err != nil {
		return err
	}
	tip, err := remotes.FetchBase(ctx, start.Target)
	if tip == "" {
		return err
	}
	behind, err := repo.Git().Contains(ctx, tip, start.Base)
	if behind {
		start.Base = tip
	}
	return err
}

// errLabels is for labels that would select nothing.
var errLabels = errors.New("--label goes with --tasks github")
