package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// reviewKey has the board show the selected pipeline's review.
const reviewKey = "v"

// reviewed brings the board a review that it has asked for.
type reviewed struct {
	reviews []factory.Review
	err     error
}

func (b *board) readReview() tea.Cmd {
	p, _, _ := b.selected()
	return func() tea.Msg {
		reviews, err := b.factory.Reviews(b.ctx, p.ID)
		return reviewed{reviews, err}
	}
}

func (b *board) openReview(r reviewed) {
	if r.err != nil {
		b.tell(r.err.Error())
		b.noticeTone = display.Bad
	} else if b.prompt == nil && b.dialog == nil {
		b.review = newWalk(b.ctx, b.factory, r.reviews, WatchOptions{Display: b.Context, Command: b.command})
	}
}

// passToReview gives a message to the review on show, and reports whether the board has nothing more to do with it.
func (b *board) passToReview(msg tea.Msg) (_ tea.Cmd, taken bool) {
	if _, isResult := msg.(acted); keyOf(msg) == "ctrl+c" || isResult && !b.review.acting {
		return nil, false
	}
	cmd := b.review.update(msg)
	if b.review.over {
		b.review = nil
	}
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		return cmd, true
	default:
		return nil, false
	}
}
