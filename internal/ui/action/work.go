package action

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

var merge = Action{
	Name:    "merge",
	On:      Pipeline,
	OnWork:  true,
	Several: true,
	Drives:  true,
	Params: []Param{
		{Name: "squash", Kind: Switch, Usage: "land each pipeline as one commit"},
		{Name: "all", Kind: Switch, Usage: "merge all that is ready and not doubted", CommandOnly: true},
	},
	Short: "Merge completed pipelines, and remove their worktrees",
	Long: `Merge completed pipelines into the branch that they began on, one at a time, each
after those that it was built on. An agent resolves conflicts, and your branch moves
only if the result passes land_check, or else the pipeline's own checks.`,
	Example: "  factory merge US-2\n  factory merge --all --squash",
	Key:     "m",
	Offered: func(p factory.Pipeline) bool { return !unfinished(p) && p.Landing.Open() },
	Confirm: "It is merged, with the pipelines that it was built on, if the result passes its checks.",
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		merging, err := f.Merge(ctx, factory.MergeOptions{Pipelines: r.Subjects, All: r.Switches["all"], Squash: r.Switches["squash"]})
		return queued(merging), err
	},
}

func queued(m factory.Merging) Result {
	result := Result{JSON: func(w io.Writer) error { return jsonview.Merging(w, m) }}
	result.Fulfilled = func(p factory.Pipeline) bool { return p.Landing == beads.Merged }
	for _, p := range m.Passed {
		result.sayf("%s %s.", Title(p.Pipeline), text.Line(p.Why))
	}
	for _, p := range m.Queued {
		if slices.ContainsFunc(m.Elsewhere, func(other factory.Pipeline) bool { return other.ID == p.ID }) {
			result.sayf("%s is being merged by the command that drives it.", Title(p))
		} else {
			result.sayf("Merging %s.", Title(p))
			result.Driven = append(result.Driven, p)
		}
	}
	if len(result.Lines) == 0 {
		result.sayf("Nothing is ready to be merged.")
	}
	return result
}

var revise = Action{
	Name:   "revise",
	On:     Pipeline,
	OnWork: true,
	Drives: true,
	Params: []Param{
		{Name: "note", Usage: "the `TEXT` that says what is to change"},
		{Name: "from", Usage: "begin at `STEP` (default the last that wrote code)"},
	},
	Short: "Reopen an ended pipeline, with a note on what to change",
	Long: `Reopen an ended pipeline, with the same id and branch, from its last step that wrote
code. That step and all after it run again, and their agents see the note.`,
	Example:    "  factory revise US-2 --note 'Compare the addresses without regard to case'",
	SampleBody: `{"note": "what is to change"}`,
	Key:        "r",
	Offered:    func(p factory.Pipeline) bool { return !unfinished(p) && p.Landing != beads.Discarded },
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		p, err := f.Revise(ctx, factory.Revision{Pipeline: r.Subjects[0], Note: r.Texts["note"], From: r.Texts["from"]})
		result := about(p, "Revising %s.", Title(p))
		result.Driven = []factory.Pipeline{p}
		return result, err
	},
}

var discard = Action{
	Name:    "discard",
	On:      Pipeline,
	OnWork:  true,
	Several: true,
	Params:  []Param{{Name: "cascade", Kind: Switch, Usage: "also discard the pipelines that were built on it"}},
	Short:   "Put pipelines' work aside, and reopen their tasks",
	Long: `Keep each pipeline's work on a ref under refs/ralph, remove its worktree and its branch,
and reopen its task. A pipeline that is unfinished is ended first.`,
	Example: "  factory discard US-4\n  factory discard US-1 --cascade",
	Key:     "x",
	Offered: func(p factory.Pipeline) bool {
		return p.Branch != "" && p.Landing != beads.Merged && p.Landing != beads.Discarded
	},
	Confirm: "Its worktree and its branch are removed, and its work is kept on a ref.",
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		all, err := f.Discard(ctx, factory.DiscardOptions{Pipelines: r.Subjects, Cascade: r.Switches["cascade"]})
		return discarded(all), err
	},
}

func discarded(all []factory.Discarded) Result {
	result := Result{JSON: func(w io.Writer) error { return jsonview.Discarded(w, all) }}
	for _, d := range all {
		result.Ended = append(result.Ended, d.Pipeline)
		if d.Err != nil {
			result.problemf("%s is discarded, but not cleared away; discard it again once this is mended: %s", Title(d.Pipeline), text.Line(d.Err.Error()))
			continue
		}
		line := "Discarded " + Title(d.Pipeline) + "."
		if d.Ref != "" {
			line += " Its work is kept on " + d.Ref + "."
		}
		if len(d.Folders) > 0 {
			line += " What no ref can hold has been moved to " + strings.Join(d.Folders, ", ") + "."
		}
		if d.Reopened {
			line += " Its task is open."
		}
		result.sayf("%s", line)
	}
	return result
}

var interrupt = Action{
	Name: "interrupt",
	On:   Pipeline,
	Params: []Param{
		{Name: "step", Kind: Step},
		{Name: "note", Usage: "have the step go on at once, with `TEXT`"},
	},
	Short: "Stop a running attempt, to redirect it or take over",
	Long: `Stop a running attempt. Its files stay, and it spends no attempt. With a note its agent goes
on at once, in the same conversation where it can. Without one an Ask opens, and its handoff
page has the command that opens that conversation for you.`,
	Example: "  factory interrupt US-2 --note 'Leave the schema alone; add an index'\n  factory interrupt build develop",
	Key:     "i",
	Offered: func(p factory.Pipeline) bool {
		return unfinished(p) && slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return b.State == beads.Running })
	},
	Do: func(ctx context.Context, f *factory.Factory, r Request) (Result, error) {
		stopped, err := f.Interrupt(ctx, factory.Interruption{Pipeline: r.Subjects[0], Step: r.Texts["step"], Note: r.Texts["note"]})
		p := stopped.Pipeline
		next := "It goes on."
		switch {
		case slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return b.State == beads.Paused && slices.Contains(stopped.Steps, b.Step) }):
			next = fmt.Sprintf("It waits for you: %s asks %s", r.Command, p.ID)
		case r.Texts["note"] != "":
			next = "It goes on with your note."
		}
		return about(p, "Interrupted %s of %s; its files are kept. %s", text.Line(text.List(stopped.Steps)), Title(p), next), err
	},
}
