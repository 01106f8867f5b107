package driver

import (
	"context"
	"maps"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// follower reads the journal and the live output for a driver's pipelines, and
// hands both to a narrator in the right order. It keeps its place from one
// connection, and one call, to the next.
type follower struct {
	client *site.Client
	// worker is the driver's. A pipeline that the Router gives to it is followed too.
	// Owner is who the Router gives the driver's pipelines to.
	worker, owner string
	followed      *pipelineSet
	// lost holds the followed pipelines that have ended, and that another command has reopened.
	lost     map[string]bool
	inbox    site.Inbox
	cursor   journal.Cursor
	narrator *narrator
	// untold is the rest of a commit that was read just as the connection was lost.
	untold []beads.Event
}

func newFollower(client *site.Client, worker, owner string, followed *pipelineSet, from journal.Cursor) *follower {
	return &follower{client: client, worker: worker, owner: owner, followed: followed, lost: map[string]bool{}, inbox: site.NewInbox(), cursor: from, narrator: newNarrator()}
}

// follow reads the journal until tryRelease reports that the Router agrees that nothing can move.
func (f *follower) follow(ctx context.Context, conn *nats.Conn, listener Listener, tryRelease func() (bool, error)) error {
	f.narrator.listener = listener
	between, stop := f.interleave()
	defer stop()
	deliver := func(commit []beads.Event) (resting bool, err error) {
		between(func() { resting, err = f.deliver(ctx, conn, commit) })
		return resting, err
	}
	if _, err := deliver(f.untold); err != nil {
		return err
	}
	f.untold = nil
	released, err := tryRelease()
	if err == nil && !released {
		err = f.cursor.Follow(ctx, conn, f.client.Subjects, func(commit []beads.Event) error {
			if resting, err := deliver(commit); !resting {
				return err
			}
			if released, err := tryRelease(); err != nil || !released {
				return err
			}
			return journal.Stop
		})
	}
	if err != nil {
		return err
	}
	return f.cursor.Read(ctx, conn, f.client.Subjects, func(commit []beads.Event) error {
		_, err := deliver(commit)
		return err
	})
}

// deliver hands on a commit's events, and reports whether it may have brought
// the pipelines to rest: it touched them, and started nothing.
func (f *follower) deliver(ctx context.Context, conn *nats.Conn, commit []beads.Event) (resting bool, _ error) {
	var touched, started bool
	for i, e := range commit {
		if e.Worker == f.worker {
			f.followed.add(e.Pipeline)
			delete(f.lost, e.Pipeline)
		}
		if e.Type == beads.PipelineReopened && e.Worker != f.owner {
			f.lost[e.Pipeline] = true
			delete(f.narrator.stories, e.Pipeline)
		}
		if !f.followed.has(e.Pipeline) || f.lost[e.Pipeline] {
			continue
		}
		touched = true
		started = started || e.Type == beads.AttemptStarted || e.Type == beads.AttemptContinued
		if f.narrator.stories[e.Pipeline] == nil && e.Type != beads.PipelineStarted {
			if err := f.recall(ctx, conn, e.Seq); err != nil {
				f.untold = commit[i:]
				return false, err
			}
		}
		if err := f.narrator.tell(e); err != nil {
			return false, err
		}
	}
	return touched && !started, nil
}

// recall reads the past of the pipelines that were resumed: all before the event numbered until.
func (f *follower) recall(ctx context.Context, conn *nats.Conn, until uint64) error {
	stories := map[string]*story{}
	unknown := func(id string) bool { return f.followed.has(id) && !f.lost[id] && f.narrator.stories[id] == nil }
	err := f.client.Cache.Recall(ctx, conn, f.client.Subjects, unknown, until, func(e beads.Event) error {
		if e.Type == beads.PipelineStarted {
			stories[e.Pipeline] = &story{}
		}
		if s := stories[e.Pipeline]; s != nil {
			return s.apply(e)
		}
		return nil
	})
	if err == nil {
		maps.Copy(f.narrator.stories, stories)
	}
	return err
}

func (f *follower) hear(msg *nats.Msg) {
	pipeline := strings.TrimPrefix(msg.Subject, f.client.Subjects.Output(""))
	if f.narrator.listener.OnOutput != nil && f.followed.has(pipeline) {
		f.narrator.hear(site.Batch(msg), len(msg.Data))
	}
}

// interleave hears output until stop is called. Between two batches, between
// calls a function, once all that had arrived has been heard.
//
// A job's output is sent before its completion, so it has arrived by the time
// that the commit of its end has.
func (f *follower) interleave() (between func(func()), stop func()) {
	turns, done := make(chan func()), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case msg := <-f.inbox:
				f.hear(msg)
			case turn, open := <-turns:
				if !open {
					return
				}
				for range len(f.inbox) {
					f.hear(<-f.inbox)
				}
				turn()
				done <- struct{}{}
			}
		}
	}()
	return func(turn func()) { turns <- turn; <-done }, func() { close(turns); <-done }
}
