package action

import (
	"context"
	"fmt"
	"io"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

var pause = Action{
	Name:    "pause",
	On:      Pipeline,
	Short:   "Let no new step of a pipeline start",
	Long:    "Let no new step of a pipeline start until it is resumed. Steps that have started run on.",
	Key:     "p",
	Offered: unfinished,
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		p, err := f.Pause(ctx, r.Subjects[0])
		return about(p, "Paused %s; steps that have started run on. To carry on: %s resume %s", Title(p), r.Command, p.ID), err
	},
}

var cancel = Action{
	Name:    "cancel",
	On:      Pipeline,
	Short:   "End a pipeline and its processes, keeping its work",
	Key:     "c",
	Offered: unfinished,
	Confirm: "It ends for good, with its processes. Its work is kept.",
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		p, err := f.Cancel(ctx, r.Subjects[0])
		switch {
		case p.State == beads.PipelineIsCompleted:
			return about(p, "Cancelled the merge of %s; its work is kept.", Title(p)), err
		case p.Landing == beads.Merged:
			return about(p, "Cancelled the revision of %s; what was merged stays merged.", Title(p)), err
		case p.Landed:
			return about(p, "Cancelled %s, but too late: its work had landed.", Title(p)), err
		default:
			return about(p, "Cancelled %s; its work is kept.", Title(p)), err
		}
	},
}

func unfinished(p factory.Pipeline) bool { return p.Ended.IsZero() }

// about returns a result of one line, whose JSON is the pipeline as the action left it.
func about(p factory.Pipeline, format string, args ...any) Result {
	result := Result{JSON: func(w io.Writer) error { return jsonview.Pipeline(w, p) }}
	result.sayf(format, args...)
	return result
}

// Title names a pipeline in a message: its label and its id.
func Title(p factory.Pipeline) string {
	return fmt.Sprintf("%s (%s)", p.Label(), p.ID)
}
