// Package operator carries out what a person tells the factory to do, from
// answers and lessons to merges. Each action prepares a request, which the
// Router decides on, and waits for its effect. Package action lists them for
// the user interfaces.
package operator

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Name names the user of this process, for the journal.
func Name() string {
	name := cmp.Or(os.Getenv("USER"), fmt.Sprint("uid ", os.Getuid()))
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if host, err := os.Hostname(); err == nil {
		return name + "@" + host
	}
	return name
}

// Pause lets no new step of a pipeline start, and returns the pipeline's id.
func Pause(ctx context.Context, s *site.Site, pipeline string) (id string, err error) {
	id, err = toChange(ctx, s, pipeline)
	if err != nil {
		return "", err
	}
	return id, s.Client.Ask(ctx, protocol.Request{By: Name(), Pause: &protocol.Pause{Pipeline: id}}, nil)
}

// Cancel aborts a pipeline, and returns its id once its processes are gone.
func Cancel(ctx context.Context, s *site.Site, pipeline string) (id string, err error) {
	id, err = toChange(ctx, s, pipeline)
	if err == nil {
		err = s.Client.Ask(ctx, protocol.Request{By: Name(), Cancel: &protocol.Cancel{Pipeline: id}}, nil)
	}
	if err != nil {
		return "", err
	}
	if err := awaitStop(ctx, s, id); err != nil {
		return id, err
	}
	releaseBranch(ctx, s, id)
	return id, nil
}

// releaseBranch lets the user check out the branch of a pipeline that has ended without its landing.
func releaseBranch(ctx context.Context, s *site.Site, id string) {
	p, err := s.Client.Pipeline(ctx, id)
	if err != nil || p.Outcome == "" || p.Git == nil {
		return
	}
	root, here := s.Transport.Checkout(p)
	repo, err := workspace.Open(ctx, string(root), s.Env)
	if err != nil || !here {
		return
	}
	if tree := repo.Tree(p.ID, p.Branch()); tree.Exists() {
		ctx, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		if err := tree.Locked(ctx, func() error { return tree.History.Release(ctx) }); err != nil {
			s.Logger.Warn().Err(err).Str("pipeline", id).Msg("could not let go of its branch")
		}
	}
}

// toChange returns the id of a pipeline that this process may change.
func toChange(ctx context.Context, s *site.Site, pipeline string) (string, error) {
	if err := s.MayChange(); err != nil {
		return "", err
	}
	ids, err := s.Client.IDs(ctx, pipeline)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

// stopTimeout is far more than a worker needs to end a job.
const stopTimeout = 30 * time.Second

// awaitStop waits for an aborted pipeline's jobs to end, and ends its orphans.
func awaitStop(ctx context.Context, s *site.Site, id string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fmt.Errorf("the pipeline %s is aborted, but the command that drives it has not ended its steps; is it stopped?", id))
	defer cancel()
	for {
		p, err := s.Client.Pipeline(ctx, id)
		if err != nil {
			return err
		}
		if p.Outcome == "" || !p.CanMove() {
			return s.Runner.EndOrphans(map[string][]int{id: p.Orphans})
		}
		if err := site.Pause(ctx); err != nil {
			return err
		}
	}
}
