package forgesync

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

const (
	// statusKey is that of an issue's one comment, and toldNote holds what that says, as far as this host knows.
	statusKey = "status"
	toldNote  = "told"
	// lockWait bounds the wait for another process that is posting, or is suspended while it does.
	lockWait = 20 * time.Second
)

// status is what an issue's comment is to say.
type status struct {
	pipeline, issue, text string
	env                   map[string]string
}

// Tell brings up to date the comment on each issue that has a pipeline.
func (s *Syncer) Tell(ctx context.Context) {
	if stale, err := s.stale(ctx); err != nil || len(stale) == 0 {
		return
	}
	lock, err := s.lock(ctx)
	if err != nil {
		s.Site.Logger.Debug().Err(err).Msg("the issues are left for later")
		return
	}
	defer lock.Close()
	stale, _ := s.stale(ctx) // Another process may have told them meanwhile, and of a later state.
	for _, st := range stale {
		s.attempt(ctx, st.pipeline, "could not comment on its issue", func() error {
			note := s.Site.Store.Note(st.pipeline, 0, toldNote)
			if err := os.RemoveAll(note); err != nil { // If this is cut short, nobody knows what the comment says.
				return err
			}
			if err := s.Open(forge.Options{Env: st.env, Lock: lock}).Comment(ctx, st.issue, statusKey, st.text); err != nil {
				return err
			}
			return store.WriteFile(note, []byte(st.text))
		})
	}
}

// lock has processes take turns, so that two cannot each find no comment, and each add one.
func (s *Syncer) lock(ctx context.Context) (*os.File, error) {
	file, err := store.Append(s.Site.Store.ForgeLock())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		if err := site.Pause(ctx); err != nil {
			file.Close()
			return nil, err
		}
	}
	return file, nil
}

// stale returns the comments that are out of date. An issue's last pipeline speaks for it.
func (s *Syncer) stale(ctx context.Context) ([]status, error) {
	all, err := site.Read(ctx, s.Site.Client, func(v site.View) (all []status, _ error) {
		for _, p := range v.Pipelines {
			if p.Task == nil || p.Task.URL == "" || v.Latest(p.Task) != p {
				continue
			}
			if _, here := s.Site.Transport.Checkout(p); here {
				all = append(all, status{p.ID, p.Task.URL, fmt.Sprintf("%s\n\nRALPH Factory, pipeline %s.", standing(v.State, p), p.ID), p.Workflow.Env})
			}
		}
		return all, nil
	})
	return slices.DeleteFunc(all, func(st status) bool {
		told, _ := os.ReadFile(s.Site.Store.Note(st.pipeline, 0, toldNote))
		return string(told) == st.text
	}), err
}

// standing says where an issue's work stands. Anyone may read it, so it has no word of an agent's, and no error.
func standing(s *fold.State, p *fold.Pipeline) string {
	var pull string
	if p.URL != "" {
		pull = " The pull request is " + p.URL
	}
	stranded := func(earlier *fold.Pipeline) bool { return earlier.Landed == beads.Discarded }
	switch {
	case (p.Landed == beads.Merged || p.Landed == beads.Proposed) && slices.ContainsFunc(s.Foundations(p), stranded):
		return "**Stranded.** The work is built on that of another issue, which was discarded." + pull
	case p.Landed == beads.Merged:
		return "**Merged.**" + pull
	case p.Landed == beads.Discarded:
		return "**Discarded.** The work will not be merged." + pull
	case p.Outcome == beads.PipelineIsAborted:
		return "**Stopped** before the work was done." + pull
	case len(p.OpenAsks()) > 0 || p.PausedByHand:
		return "**Paused** until the operator answers." + pull
	case p.Outcome == "" && p.URL != "":
		return "**Being revised.**" + pull
	case p.Outcome == "" && p.Blocked && len(p.After) > 0:
		return "**Waiting** for the issues that block it."
	case p.Outcome == "":
		return "**In progress.**"
	case p.Undone:
		return "**Skipped** by the operator." + pull
	case p.Landed == beads.Proposed:
		return "**Ready for review.**" + pull
	case p.Landed == beads.Ready:
		return "**Done** on a branch, which the operator has yet to review."
	default:
		return "**Done,** with no change to propose."
	}
}
