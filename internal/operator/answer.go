package operator

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

const maxNote = 64 << 10

// Answer is a reply to an Ask. Its fields are those of the Go API's Answer.
type Answer struct {
	Ask    string
	Action beads.Action
	Note   string
	Agent  string
	Reload bool
	Lesson bool
}

// Receipt confirms that an answer is in the journal.
type Receipt struct {
	Ask, Pipeline, Step string
	// Saved reports that nothing drives the pipeline.
	Saved bool
	// Lesson is set if the answer gave one.
	Lesson *Lesson
}

// MayAbort reports whether the answer can end its pipeline.
func (a Answer) MayAbort() bool { return a.Action == beads.Abort || a.Action == beads.Reject }

// check refuses an answer that is wrong whichever Ask it is for, or that this process may not give.
func (a Answer) check(s *site.Site) error { return cmp.Or(a.validate(), s.MayChange()) }

// Give answers the Ask. The loader reads the workflow again, for a reload.
func (a Answer) Give(ctx context.Context, s *site.Site, l loader.Loader) (Receipt, error) {
	if err := a.check(s); err != nil {
		return Receipt{}, err
	}
	p, ask, err := findAsk(ctx, s.Client, a.Ask)
	if err != nil {
		return Receipt{}, err
	}
	note := secret.New(s.Env, p.Workflow.Secrets).String(a.Note)
	answer := &protocol.Answer{
		Pipeline: p.ID, Ask: ask.ID,
		Answer: beads.Answer{Action: a.Action, Note: note, Agent: a.Agent, By: Name(), Token: rand.Text()},
	}
	if a.Reload {
		if answer.Reload, err = l.Reload(p); err != nil {
			return Receipt{}, err
		}
	}
	if a.Action == beads.MarkDone {
		verdict, err := checkDone(ctx, s, p, *answer)
		if err != nil {
			return Receipt{}, err
		}
		answer.Commit, answer.Proof = verdict.Commit, verdict.Proof
	}
	var answered protocol.Answered
	send := func() error { return s.Client.Ask(ctx, protocol.Request{Answer: answer}, &answered) }
	receipt := Receipt{Ask: ask.ID, Pipeline: p.ID, Step: ask.Step}
	if a.Lesson {
		receipt.Lesson, err = withLesson(ctx, s, p, *answer, send)
	} else {
		err = send()
	}
	if err != nil {
		return Receipt{}, err
	}
	receipt.Saved = answered.Saved
	if a.MayAbort() {
		err = awaitStop(ctx, s, p.ID)
	}
	if err == nil && (a.MayAbort() || a.Action == beads.MarkDone) {
		releaseBranch(ctx, s, p.ID)
	}
	return receipt, err
}

// findAsk returns a copy of the Ask that a user means by a name, with its pipeline.
func findAsk(ctx context.Context, c *site.Client, name string) (*fold.Pipeline, *fold.Ask, error) {
	var id string
	p, err := site.Read(ctx, c, func(v site.View) (*fold.Pipeline, error) {
		p, ask, err := replica.FindAsk(v.State, name)
		if err != nil {
			return nil, err
		}
		id = ask.ID
		return replica.Copy(p)
	})
	if err != nil {
		return nil, nil, err
	}
	return p, p.Ask(id), nil
}

// dryRun finds out whether the Router would take an answer.
func dryRun(ctx context.Context, c *site.Client, answer protocol.Answer) error {
	answer.DryRun = true
	return c.Ask(ctx, protocol.Request{Answer: &answer}, nil)
}

func (a Answer) validate() error {
	actions := []beads.Action{beads.Retry, beads.Reassign, beads.MarkDone, beads.Skip, beads.Abort, beads.Approve, beads.Reject}
	switch {
	case !slices.Contains(actions, a.Action):
		return protocol.Invalidf("unknown action %q%s", a.Action, text.Choices(string(a.Action), actions))
	case a.Action == beads.Reassign && a.Agent == "":
		return protocol.Invalidf("reassign needs an agent: add --agent NAME")
	case a.Action != beads.Reassign && a.Agent != "":
		return protocol.Invalidf("an agent goes with reassign, not with %s", a.Action)
	case a.Reload && a.Action == beads.Abort:
		return protocol.Invalidf("there is nothing to reload for in a pipeline that is aborted")
	case a.Lesson && strings.TrimSpace(a.Note) == "":
		return protocol.Invalidf("a lesson is made of the note: add --note TEXT")
	default:
		return checkNote(a.Note)
	}
}

func checkNote(note string) error {
	if len(note) > maxNote || !utf8.ValidString(note) {
		return protocol.Invalidf("a note must be UTF-8 text of at most %d KiB", maxNote>>10)
	}
	return nil
}
