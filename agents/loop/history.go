package loop

import (
	"slices"
	"strings"
)

// history is the conversation. Between summaries it is only added to, so that
// providers can cache it and signed thinking stays valid.
type history struct {
	task Message
	// summary tells of the exchanges that are gone. memo is the summary with the notes,
	// as the model is shown them.
	summary, memo string
	exchanges     []exchange
	// surplus is how many more tokens than estimated the provider counted in the last request.
	surplus int
}

// exchange is a reply with the answer to it. It is kept or summarised as a
// whole, so no call is parted from its output. Either side may be empty.
type exchange struct {
	iteration    int
	said, answer Message
	// opening marks the verifier's feedback, which starts an iteration.
	opening bool
}

func (e exchange) tokens() int { return messageTokens(e.said) + messageTokens(e.answer) }

func (h *history) add(e exchange) { h.exchanges = append(h.exchanges, e) }

func (h *history) open(iteration int, feedback string) {
	h.add(exchange{iteration: iteration, answer: Message{Role: User, Text: feedback}, opening: true})
}

// tokens estimates what the history adds to the task.
func (h *history) tokens() int { return messageTokens(Message{Text: h.memo}) + total(h.exchanges) }

func total(exchanges []exchange) (tokens int) {
	for _, e := range exchanges {
		tokens += e.tokens()
	}
	return tokens
}

// messages lays out the conversation with no empty message, and with the user's
// neighbouring messages joined: providers refuse an empty message, and some refuse two in a row from the user.
func (h *history) messages() []Message {
	messages := []Message{h.task}
	add := func(m Message) {
		switch last := &messages[len(messages)-1]; {
		case m.Text == "" && len(m.Calls)+len(m.Outputs) == 0:
		case m.Role == User && last.Role == User:
			last.Text = strings.TrimPrefix(last.Text+"\n\n"+m.Text, "\n\n")
		default:
			messages = append(messages, m)
		}
	}
	add(Message{Role: User, Text: h.memo})
	for _, e := range h.exchanges {
		add(e.said)
		add(e.answer)
	}
	return messages
}

// split parts the exchanges into the old, and the newest that are of iteration
// since or later and fit in the tokens. The current iteration's opening is
// always kept, since it says what is to be done.
func (h *history) split(current, since, tokens int) (old, kept []exchange) {
	pinned := func(e exchange) bool { return e.opening && e.iteration == current }
	if i := slices.IndexFunc(h.exchanges, pinned); i >= 0 {
		tokens -= h.exchanges[i].tokens()
	}
	for _, e := range slices.Backward(h.exchanges) {
		if !pinned(e) {
			tokens -= e.tokens()
		}
		if pinned(e) || e.iteration >= since && tokens >= 0 {
			kept = append(kept, e)
		} else {
			old = append(old, e)
		}
	}
	slices.Reverse(old)
	slices.Reverse(kept)
	return old, kept
}

// rewrite puts a summary and a memo in the place of all but the kept exchanges.
func (h *history) rewrite(summary, memo string, kept []exchange) {
	for i := range kept {
		kept[i].said.Displaced = true
	}
	h.summary, h.memo, h.exchanges, h.surplus = summary, memo, kept, 0
}
