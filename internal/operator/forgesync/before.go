package forgesync

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// BeforeRevision brings a named pipeline's branch to the head of its open pull request, if it has one.
func (s *Syncer) BeforeRevision(ctx context.Context, name string) error {
	_, err := s.catchUp(ctx, []string{name}, false)
	return err
}

// BeforeMerge is BeforeRevision for some pipelines and for those that they were built on. It warns of what stands against their merges.
func (s *Syncer) BeforeMerge(ctx context.Context, names []string) error {
	looks, err := s.catchUp(ctx, names, true)
	for _, l := range looks {
		l.warnOfObjections(ctx)
	}
	return err
}

func (s *Syncer) catchUp(ctx context.Context, names []string, withFoundations bool) (looks []looking, _ error) {
	ids, err := s.proposed(ctx, names, withFoundations)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		l, err := s.begin(ctx, id)
		if err != nil {
			return nil, err
		}
		l.pull, err = l.forge.Pull(ctx, l.p.URL)
		if err == nil && l.pull.State == forge.Open {
			looks = append(looks, l)
			_, err = l.takePushed(ctx) // If the forge is behind, the landing meets what was pushed.
		}
		if err != nil {
			return nil, fmt.Errorf("look at the pull request of %s: %w", l.p.Mention(), err)
		}
	}
	return looks, nil
}

// proposed returns the ids of those of the named pipelines whose work waits in a pull request.
func (s *Syncer) proposed(ctx context.Context, names []string, withFoundations bool) ([]string, error) {
	if err := s.Site.MayChange(); err != nil || len(names) == 0 {
		return nil, err
	}
	named, err := s.Site.Client.IDs(ctx, names...)
	if err != nil {
		return nil, err
	}
	return site.Read(ctx, s.Site.Client, func(v site.View) (ids []string, _ error) {
		for _, id := range named {
			for _, p := range append(v.Foundations(v.Pipeline(id)), v.Pipeline(id)) {
				if (withFoundations || p.ID == id) && p.Landed == beads.Proposed && p.Outcome != "" && !slices.Contains(ids, p.ID) {
					ids = append(ids, p.ID)
				}
			}
		}
		return ids, nil
	})
}

func (l looking) warnOfObjections(ctx context.Context) {
	warn := func(objection string) {
		l.site.Logger.Warn().Str("pipeline", l.p.ID).Msg("its pull request is being merged, though it has " + objection)
	}
	if len(l.reviews().Feedback.Reviews) > 0 {
		warn("a review that asks for changes")
	}
	checks, _ := l.forge.Checks(ctx, l.pull, l.pull.Head) // The repository's own rules have the last word.
	var failed []string
	for _, check := range checks {
		if check.Outcome == forge.Failed {
			failed = append(failed, text.Line(check.Name))
		}
	}
	if len(failed) > 0 {
		warn("failed checks: " + text.List(failed))
	}
}
