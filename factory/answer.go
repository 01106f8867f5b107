package factory

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const maxNote = 64 << 10

// Answer is a reply to an Ask.
type Answer struct {
	// Ask is an Ask's id, or names a pipeline that has one open.
	Ask    string
	Action beads.Action
	// Note reaches the step's next attempts. With approve or done it becomes the step's output.
	Note string
	// Agent goes with reassign.
	Agent string
	// Reload first takes the workflow's file as it now is, for the steps not yet done.
	Reload bool
	// Lesson also keeps the note as a lesson for the step's agent.
	Lesson bool
}

// Receipt confirms that an answer is in the journal.
type Receipt struct {
	Ask, Pipeline, Step string
	// Saved reports that nothing drives the pipeline, so it goes on only once it is resumed.
	Saved bool
	// Lesson is set if the answer gave one.
	Lesson *Lesson
}

// Answer answers an Ask. The first answer wins; for a later one the error
// matches [ErrAnswered]. The action done fails, and leaves the Ask open, unless
// the step's evidence holds.
func (f *Factory) Answer(ctx context.Context, a Answer) (Receipt, error) {
	receipt, err := f.answer(ctx, a)
	if err == nil && a.mayAbort() {
		f.tellEnds(ctx)
	}
	return receipt, err
}

func (f *Factory) answer(ctx context.Context, a Answer) (Receipt, error) {
	if err := a.validate(); err != nil {
		return Receipt{}, err
	}
	if err := f.mayChange(); err != nil {
		return Receipt{}, err
	}
	found, err := query[snapshot](ctx, f, question{Snapshot: &lookup{Name: a.Ask, IsAsk: true}})
	if err != nil {
		return Receipt{}, err
	}
	p, ask := found.Pipeline, found.Pipeline.Ask(found.Ask)
	answer := &protocol.Answer{
		Pipeline: p.ID, Ask: ask.ID,
		Answer: beads.Answer{Action: a.Action, Note: secret.New(f.opts.Env, p.Workflow.Secrets).String(a.Note), Agent: a.Agent, By: operator(), Token: rand.Text()},
	}
	if a.Reload {
		if answer.Reload, err = f.reload(p); err != nil {
			return Receipt{}, err
		}
	}
	if a.Action == beads.MarkDone {
		if err := f.checkDone(ctx, p, ask, answer); err != nil {
			return Receipt{}, err
		}
	}
	var (
		answered protocol.Answered
		lesson   *Lesson
	)
	if a.Lesson {
		lesson, err = f.answerWithLesson(ctx, p, answer, &answered)
	} else {
		err = f.ask(ctx, protocol.Request{Answer: answer}, &answered)
	}
	if err != nil {
		return Receipt{}, err
	}
	if a.mayAbort() {
		err = f.awaitStop(ctx, p.ID)
	}
	return Receipt{Ask: ask.ID, Pipeline: p.ID, Step: ask.Step, Saved: answered.Saved, Lesson: lesson}, err
}

func (a Answer) mayAbort() bool { return a.Action == beads.Abort || a.Action == beads.Reject }

func (a Answer) validate() error {
	actions := []beads.Action{beads.Retry, beads.Reassign, beads.MarkDone, beads.Skip, beads.Abort, beads.Approve, beads.Reject}
	switch {
	case !slices.Contains(actions, a.Action):
		return invalidf("unknown action %q%s", a.Action, text.Choices(string(a.Action), actions))
	case a.Action == beads.Reassign && a.Agent == "":
		return invalidf("reassign needs an agent: add --agent NAME")
	case a.Action != beads.Reassign && a.Agent != "":
		return invalidf("an agent goes with reassign, not with %s", a.Action)
	case a.Reload && a.Action == beads.Abort:
		return invalidf("there is nothing to reload for in a pipeline that is aborted")
	case a.Lesson && strings.TrimSpace(a.Note) == "":
		return invalidf("a lesson is made of the note: add --note TEXT")
	case len(a.Note) > maxNote || !utf8.ValidString(a.Note):
		return invalidf("a note must be UTF-8 text of at most %d KiB", maxNote>>10)
	default:
		return nil
	}
}

// reload reads a pipeline's workflow again, with the inputs that it was given.
func (f *Factory) reload(p *fold.Pipeline) (*beads.Definition, error) {
	root := project.Project(f.store.DecodeRoot(p.Root))
	given := map[string]string{}
	for name, input := range p.Workflow.Inputs {
		if input.Given {
			given[name] = input.Value
		}
	}
	opts, file := f.loadOptions(root, given), p.Source
	if opts.AllowExtraInputs = true; !strings.HasPrefix(file, workflows.BuiltInPrefix) {
		file = root.Path(file)
	}
	loaded, err := workflows.Load([]string{file}, opts)
	if err != nil {
		return nil, invalid{err}
	}
	loaded[0].Name = p.Workflow.Name // It is how the operator knows the pipeline.
	switch key, lands := loaded[0].NeedsWorktree(), loaded[0].Land == workflows.LandMerge || loaded[0].Land == workflows.LandPR; {
	case key != "" && p.Git == nil:
		return nil, invalidf("%s needs a worktree, and the pipeline began in a shared workspace", key)
	case lands && p.Git.Target == "":
		return nil, invalidf("the pipeline began at a detached HEAD, so it has no branch to land on")
	}
	reloaded := p.Definition
	reloaded.Workflow = loaded[0]
	return &reloaded, nil
}
