package loop

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Context says how the conversation is kept within the model's window. When a
// request would be too large, older iterations give way to a summary, a log of
// changes and the files that were last in use. Zero takes a field's default; a
// negative KeepIterations, ChangeLogTokens or FileCacheTokens means none.
type Context struct {
	// MaxTokens is the most that a request contains. The default is 150,000.
	MaxTokens int
	// KeepIterations is how many iterations before the current one stay whole, as far as
	// they fit. The default is 2.
	KeepIterations int
	// ChangeLogTokens bounds the log of what the tools did. The default is 5,000.
	ChangeLogTokens int
	// FileCacheTokens bounds the files. The default is 50,000.
	FileCacheTokens int
	// MaxFileChars is the most that one read gives; a longer file is read by
	// ranges of lines. The default is 30,000.
	MaxFileChars int
}

func (c Context) withDefaults() Context {
	return Context{
		MaxTokens:       cmp.Or(c.MaxTokens, 150_000),
		KeepIterations:  max(0, cmp.Or(c.KeepIterations, 2)),
		ChangeLogTokens: max(0, cmp.Or(c.ChangeLogTokens, 5_000)),
		FileCacheTokens: max(0, cmp.Or(c.FileCacheTokens, 50_000)),
		MaxFileChars:    cmp.Or(c.MaxFileChars, 30_000),
	}
}

// Summary is what took the place of older exchanges.
type Summary struct {
	Text string
	// Mechanical reports that the model gave no summary, so the text is made of excerpts.
	Mechanical bool
	// The estimated size of the request.
	TokensBefore, TokensAfter int
}

// Each of these parts gets at most the budget divided by its share.
const (
	outputShare    = 3 // the outputs of one turn
	feedbackShare  = 8
	summaryShare   = 8
	changeLogShare = 8
)

const (
	// minBudget is the least room in which the loop can work.
	minBudget = 1000
	// minOutputTokens is what an output gets when its turn's share is used up.
	minOutputTokens  = 100
	maxSummaryTokens = 4000
)

// budget is the room that the instructions, the tools and the task leave for the history.
func (r *run) budget() int {
	return r.Context.MaxTokens - requestTokens(Request{System: r.Instructions, Tools: r.tools, Messages: []Message{r.history.task}})
}

// fit makes the history fit its budget.
func (r *run) fit(ctx context.Context) error {
	budget := r.budget()
	if budget < minBudget {
		return &Error{Type: escalation.ContextOverflow, Message: fmt.Sprintf(
			"the instructions, tools and prompt take about %d tokens, which leaves no room to work within %d", r.Context.MaxTokens-budget, r.Context.MaxTokens)}
	}
	// The surplus may lie in what is about to go, so it cannot take all the room.
	room := max(budget-r.history.surplus, budget/4, minBudget)
	if r.history.tokens() <= room {
		return nil
	}
	recent := r.current.Number - r.Context.KeepIterations
	old, kept := r.history.split(r.current.Number, recent, r.history.tokens())
	if len(old) == 0 || total(kept) > room-r.notesRoom(room) {
		// Half, so that the next turn does not need another summary.
		old, kept = r.history.split(r.current.Number, recent, room/2)
	}
	r.compact(ctx, old, kept, room)
	return nil
}

// shrink halves a history that the provider found too long, and reports whether
// there was any.
func (r *run) shrink(ctx context.Context) bool {
	size := r.history.tokens()
	old, kept := r.history.split(r.current.Number, r.current.Number-r.Context.KeepIterations, size/4)
	if len(old) == 0 && r.history.memo == "" {
		return false
	}
	r.compact(ctx, old, kept, max(size/2, minBudget))
	return true
}

// notesRoom is the most that the summary and the change log take of the room.
func (r *run) notesRoom(room int) int {
	return min(room/summaryShare, maxSummaryTokens) + min(room/changeLogShare, r.Context.ChangeLogTokens) + headingTokens
}

// compact replaces the old exchanges with a memo, which fits in room beside the kept exchanges.
func (r *run) compact(ctx context.Context, old, kept []exchange, room int) {
	fixed := r.Context.MaxTokens - r.budget()
	summary := Summary{Text: r.history.summary, TokensBefore: fixed + r.history.tokens()}
	limit := min(room/summaryShare, maxSummaryTokens)
	if len(old) > 0 {
		summary.Text, summary.Mechanical = r.summarise(ctx, old, room, limit)
	}
	memo := memoOf(clip(summary.Text, limit), r.notes.changeLog(min(room/changeLogShare, r.Context.ChangeLogTokens)))
	// The files take half of what is left, and new work the rest.
	left := room - total(kept) - meter.EstimateTokens(memo) - 2*framingTokens
	r.history.rewrite(summary.Text, memo+r.notes.fileCache(min(left/2, r.Context.FileCacheTokens)), kept)

	summary.TokensAfter = fixed + r.history.tokens()
	if r.OnSummary != nil {
		r.OnSummary(summary)
	}
	r.emit(Event{Kind: Summarised, Summary: summary})
}
