package factory

import (
	"context"
	"io"

	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// Export writes the whole journal as JSON lines, for [Factory.Import]. Pipelines
// may run meanwhile, and w may be slow. After an error, what has been written
// lacks its last line and cannot be imported.
func (f *Factory) Export(ctx context.Context, w io.Writer) error { return f.admin.Export(ctx, w) }

// ImportOptions configure [Factory.Import].
type ImportOptions struct {
	// AbortStranded aborts the unfinished pipelines that cannot go on here.
	// Without it, a history that has any is refused.
	AbortStranded bool
}

// Imported is what [Factory.Import] has stored.
type Imported struct {
	Events, Pipelines int
	// Unfinished holds the ids of the pipelines that can be resumed, and Aborted those of the stranded ones.
	Unfinished, Aborted []string
}

// Import stores what [Factory.Export] wrote, all or nothing, in a factory that
// has no history yet. Pipelines of the exporting project become this project's.
// Logs, branches and worktrees are not part of it.
func (f *Factory) Import(ctx context.Context, r io.Reader, opts ImportOptions) (Imported, error) {
	done, err := f.admin.Import(ctx, r, opts.AbortStranded)
	return Imported(done), err
}

// ErrDamaged is matched by the error for a journal that has lost committed events. See [Factory.Repair].
var ErrDamaged = journal.ErrDamaged

// Repaired is what [Factory.Repair] has done. It is zero if the journal was whole.
type Repaired struct {
	// Copy is the folder that holds the journal as it was found.
	Copy string
	// Lost are the runs of events that cannot be read, by their old numbers.
	Lost []Span
	// Kept counts the events of the new journal, and Dropped those that could
	// be read but may depend on lost ones.
	Kept, Dropped int
	// SetBack are the pipelines that were unfinished where events are lost, as
	// they stand now. What they did from there on is forgotten.
	SetBack []Pipeline
	// Forgotten are the ids of pipelines that are no longer in the journal, as
	// far as their logs or later events show.
	Forgotten []string
}

// Span is the events from First to Last, inclusive.
type Span struct{ First, Last uint64 }

// Repair reads the whole journal and, if it is damaged, keeps a copy and
// replaces it with one of what is left. No other process may be using the state folder.
func (f *Factory) Repair(ctx context.Context) (Repaired, error) {
	done, err := f.admin.Repair(ctx)
	if done.Remains == nil {
		return Repaired{}, err
	}
	state := &done.Remains.State
	repaired := Repaired{Copy: done.Copy, Kept: len(done.Remains.Events), Forgotten: done.Forgotten}
	repaired.Lost = convert(done.Remains.Gaps, func(gap [2]uint64) Span { return Span{gap[0], gap[1]} })
	for _, count := range done.Remains.Dropped {
		repaired.Dropped += count
	}
	for _, p := range state.Pipelines {
		if done.Remains.SetBack[p.ID] {
			repaired.SetBack = append(repaired.SetBack, viewPipeline(p, state.StateOf(p)))
		}
	}
	return repaired, err
}
