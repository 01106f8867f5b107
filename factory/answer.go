package factory

import (
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/operator"
)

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
	given, err := operator.Answer(a).Give(ctx, f.site, f.loader)
	if err == nil && operator.Answer(a).MayAbort() {
		f.tellEnds(ctx)
	}
	return viewReceipt(given), err
}

func viewReceipt(r operator.Receipt) Receipt {
	receipt := Receipt{Ask: r.Ask, Pipeline: r.Pipeline, Step: r.Step, Saved: r.Saved}
	if r.Lesson != nil {
		receipt.Lesson = new(viewGivenLesson(*r.Lesson))
	}
	return receipt
}

// Outcome is what became of one of several Asks that were answered together.
type Outcome struct {
	Receipt
	// Err says why it could not be answered, or is nil.
	Err error
}

// AnswerAlike gives one answer to every open Ask that [GroupAsks] puts
// with a.Ask, oldest first. One that cannot be answered holds up no other. An
// approval is like no other Ask. An error means that none was tried.
func (f *Factory) AnswerAlike(ctx context.Context, a Answer) ([]Outcome, error) {
	outcomes, err := operator.Answer(a).GiveToAlike(ctx, f.site, f.loader)
	if err == nil && operator.Answer(a).MayAbort() {
		f.tellEnds(ctx)
	}
	return convert(outcomes, func(o operator.Outcome) Outcome { return Outcome{viewReceipt(o.Receipt), o.Err} }), err
}

// Pause lets no new step of a pipeline start until it is resumed. Steps that
// have started run on, retries included.
func (f *Factory) Pause(ctx context.Context, pipeline string) (Pipeline, error) {
	id, err := operator.Pause(ctx, f.site, pipeline)
	if err != nil {
		return Pipeline{}, err
	}
	return f.one(ctx, id)
}

// Cancel aborts a pipeline, and returns once its processes are gone. Its work is kept.
func (f *Factory) Cancel(ctx context.Context, pipeline string) (Pipeline, error) {
	id, err := operator.Cancel(ctx, f.site, pipeline)
	if err != nil {
		return Pipeline{}, err
	}
	f.tellEnds(ctx)
	return f.one(ctx, id)
}
