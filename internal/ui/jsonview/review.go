package jsonview

import (
	"io"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
)

type review struct {
	standing
	Description *string       `json:"description"`
	After       []string      `json:"after"`
	Revisions   []string      `json:"revisions"`
	Steps       []account     `json:"steps"`
	Files       []changedFile `json:"files"`
	From        *string       `json:"from"`
	To          *string       `json:"to"`
	Unseen      *string       `json:"unseen"`
}

type account struct {
	Step      string          `json:"step"`
	Agent     *string         `json:"agent"`
	State     beads.BeadState `json:"state"`
	Summary   *string         `json:"summary"`
	Remarks   []string        `json:"remarks"`
	Verdict   *string         `json:"verdict"`
	Report    *string         `json:"report"`
	FollowUps []string        `json:"follow_ups"`
}

type changedFile struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`
}

// Reviews writes the array of review --json.
func Reviews(w io.Writer, reviews []factory.Review) error { return writeArray(w, reviews, reviewOf) }

// Review writes one element of review --json.
func Review(w io.Writer, r factory.Review) error { return encoder(w).Encode(reviewOf(r)) }

func reviewOf(r factory.Review) review {
	return review{
		standing: standingOf(r.Standing), Description: orNull(r.Description), After: orEmpty(r.After), Revisions: orEmpty(r.Revisions),
		Steps: viewsOf(r.Accounts, func(a factory.Account) account {
			return account{a.Step, orNull(a.Agent), a.State, orNull(a.Summary), orEmpty(a.Remarks), orNull(a.Verdict), orNull(a.Report), orEmpty(a.FollowUps)}
		}),
		Files: viewsOf(r.Files, func(f factory.ChangedFile) changedFile { return changedFile(f) }),
		From:  orNull(r.From), To: orNull(r.To), Unseen: orNull(r.Unseen),
	}
}

// orEmpty never returns nil, so that an empty list is not null.
func orEmpty(items []string) []string { return append([]string{}, items...) }

type merging struct {
	Queued []pipeline `json:"queued"`
	Passed []standing `json:"passed"`
}

// Merging writes the pipelines that are queued to be merged, and those that are passed over.
func Merging(w io.Writer, m factory.Merging) error {
	return encoder(w).Encode(merging{viewsOf(m.Queued, pipelineOf), viewsOf(m.Passed, standingOf)})
}

type discarded struct {
	pipeline
	Ref      *string `json:"ref"`
	Reopened bool    `json:"task_reopened"`
	Error    *string `json:"error"`
}

// Discarded writes an array of the pipelines that have been discarded.
func Discarded(w io.Writer, all []factory.Discarded) error {
	return writeArray(w, all, func(d factory.Discarded) discarded {
		view := discarded{pipeline: pipelineOf(d.Pipeline), Ref: orNull(d.Ref), Reopened: d.Reopened}
		if d.Err != nil {
			view.Error = new(d.Err.Error())
		}
		return view
	})
}
