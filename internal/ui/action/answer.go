package action

import (
	"context"
	"fmt"
	"io"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

var answer = Action{
	Name: "answer",
	On:   Ask,
	Params: []Param{
		{Name: "action", Kind: Argument},
		{Name: "note", Usage: "pass `TEXT` to the step's next attempts"},
		{Name: "agent", Usage: "the `NAME` of the agent to reassign the step to"},
		{Name: "lesson", Kind: Switch, Usage: "also keep the note as a lesson for the step's agent"},
		{Name: "all-like", Kind: Switch, Usage: "answer every open Ask that has the same cause", Route: "answer-alike"},
		{Name: "reload", Kind: Switch, Usage: "first take the workflow's file as it now is, for the steps not yet done"},
	},
	Short: "Answer an Ask",
	Long: `Answer an Ask. It takes effect at once where the pipeline is being driven;
otherwise it is saved until you resume. The first answer wins.

  retry      start a new round with fresh attempts
  reassign   the same, with the agent given by --agent
  done       you did the work by hand; the step's evidence is checked
  skip       go on without the step
  abort      end the pipeline, keeping its work
  approve    let the pipeline past an approve step
  reject     refuse an approve step, which aborts the pipeline`,
	Example:    "  factory answer feature retry --note 'The fixture is in testdata/'\n  factory answer --all-like feature retry",
	SampleBody: `{"action": "retry"}`,
	Key:        "a",
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		given := factory.Answer{
			Ask: r.Subjects[0], Action: beads.Action(r.Texts["action"]), Note: r.Texts["note"], Agent: r.Texts["agent"],
			Reload: r.Switches["reload"], Lesson: r.Switches["lesson"],
		}
		if r.Switches["all-like"] {
			outcomes, err := f.AnswerAlike(ctx, given)
			return answeredAlike(outcomes, given.Action, r.Command), err
		}
		receipt, err := f.Answer(ctx, given)
		return answered(receipt, given.Action, r.Command), err
	},
}

func answered(receipt factory.Receipt, action beads.Action, command string) Result {
	result := Result{JSON: func(w io.Writer) error { return jsonview.Receipt(w, receipt) }}
	result.sayf("Answered %s (step %s): %s.", receipt.Ask, text.Line(receipt.Step), action)
	if receipt.Lesson != nil {
		result.sayf("%s", LessonAdded(*receipt.Lesson))
	}
	if receipt.Saved {
		result.sayf("It is saved. To carry on: %s resume %s", command, receipt.Pipeline)
	}
	return result
}

func answeredAlike(outcomes []factory.Outcome, action beads.Action, command string) Result {
	result := Result{JSON: func(w io.Writer) error { return jsonview.Outcomes(w, outcomes) }}
	count, saved, taught := 0, 0, map[string]bool{}
	for _, o := range outcomes {
		if o.Err != nil {
			result.problemf("Not answered: %s (step %s): %s", o.Ask, text.Line(o.Step), text.Line(o.Err.Error()))
			continue
		}
		result.sayf("Answered %s (step %s): %s.", o.Ask, text.Line(o.Step), action)
		if o.Lesson != nil && !taught[o.Lesson.ID] {
			taught[o.Lesson.ID] = true
			result.sayf("%s", LessonAdded(*o.Lesson))
		}
		count++
		if o.Saved {
			saved++
		}
	}
	result.sayf("Answered %d of %s.", count, text.Count(len(outcomes), "Ask"))
	if saved > 0 {
		result.sayf("Saved for later: %d. To carry on: %s resume", saved, command)
	}
	return result
}

// LessonAdded says in a sentence what became of a lesson that the operator gave.
func LessonAdded(l factory.Lesson) string {
	if l.Known {
		return text.Line(l.File) + " already says that; nothing was added."
	}
	return fmt.Sprintf("Added lesson %s to %s.", l.ID, text.Line(l.File))
}
