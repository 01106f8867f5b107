package tui

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// stage is how far an answer has come. No single key gives an answer.
type stage int

const (
	choosing stage = iota
	naming
	noting
	sending
)

// outcome is what a key has made of a prompt.
type outcome int

const (
	undecided outcome = iota
	// answered means that it is to be sent.
	answered
	putOff
)

// prompt puts an Ask to the operator.
type prompt struct {
	*display.Context
	ask factory.Ask
	// tried contains the failures of the round that led to it.
	tried []factory.Failure

	stage   stage
	choice  int
	touched bool
	// alike gives the answer to every Ask with the same cause.
	alike       bool
	agent, note textinput.Model
	// problem is why the last answer was refused.
	problem error
}

// newPrompt puts the first of a group of Asks with one cause.
func newPrompt(d *display.Context, group []factory.Ask) *prompt {
	p := &prompt{Context: d, ask: group[0], agent: newField(), note: newField()}
	p.regroup(group)
	return p
}

// regroup has the answer go to all of the group, unless the cause has struck
// outside it. Once the operator has pressed a key, only the operator changes that choice.
func (p *prompt) regroup(group []factory.Ask) {
	if !p.touched && group[0].ID == p.ask.ID {
		p.alike = p.ask.Alike > 0 && len(group) > p.ask.Alike
	}
}

// refresh reports whether the Ask is still among the open ones. If another joins its cause
// while the operator is answering, the answer is for this Ask alone until the operator widens it again.
func (p *prompt) refresh(open []factory.Ask) bool {
	i := slices.IndexFunc(open, func(a factory.Ask) bool { return a.ID == p.ask.ID })
	if i >= 0 {
		if p.touched && open[i].Alike > p.ask.Alike {
			p.alike = false
		}
		p.ask = open[i]
		p.choice = min(p.choice, len(p.ask.Actions)-1)
	}
	return i >= 0
}

func (p *prompt) action() beads.Action { return p.ask.Actions[p.choice] }

// update takes a key or a paste.
func (p *prompt) update(msg tea.Msg) outcome {
	key := keyOf(msg)
	p.touched = true
	switch enter := isEnter(key); {
	case p.stage == sending:
	case key == "tab":
		p.alike = !p.alike && p.ask.Alike > 0
	case p.stage == choosing:
		return p.choose(key, enter)
	case key == "esc":
		p.stage = choosing
	case p.stage == naming && enter:
		if strings.TrimSpace(p.agent.Value()) != "" {
			p.stage = noting
		}
	case p.stage == naming:
		p.agent, _ = p.agent.Update(msg)
	case enter:
		p.stage, p.problem = sending, nil
		return answered
	default:
		p.note, _ = p.note.Update(msg)
	}
	return undecided
}

func (p *prompt) choose(key string, chosen bool) outcome {
	n := len(p.ask.Actions)
	switch number, _ := strconv.Atoi(key); {
	case key == "esc":
		return putOff
	case key == "up" || key == "k":
		p.choice = (p.choice + n - 1) % n
	case key == "down" || key == "j":
		p.choice = (p.choice + 1) % n
	case number >= 1 && number <= n:
		p.choice, chosen = number-1, true
	}
	if chosen && p.action() == beads.Reassign {
		p.stage = naming
	} else if chosen {
		p.stage = noting
	}
	return undecided
}

// recalled brings a prompt what was tried.
type recalled struct {
	to    *prompt
	tried []factory.Failure
}

func (p *prompt) recall(ctx context.Context, f *factory.Factory) tea.Cmd {
	ask := p.ask
	return func() tea.Msg {
		tried, _ := f.Failures(ctx, factory.FailureFilter{Pipeline: ask.Pipeline, Step: ask.Step}) // The Ask can be answered without.
		return recalled{p, tried[max(0, len(tried)-ask.Attempts):]}
	}
}

// sent tells a prompt what became of its answer.
type sent struct {
	to      *prompt
	receipt factory.Receipt
	err     error
}

func (p *prompt) send(ctx context.Context, f *factory.Factory) tea.Cmd {
	answer, alike := factory.Answer{Ask: p.ask.ID, Action: p.action(), Note: strings.TrimSpace(p.note.Value())}, p.alike
	if answer.Action == beads.Reassign {
		answer.Agent = strings.TrimSpace(p.agent.Value())
	}
	return func() tea.Msg {
		result := sent{to: p}
		if !alike {
			result.receipt, result.err = f.Answer(ctx, answer)
			return result
		}
		outcomes, err := f.AnswerAlike(ctx, answer)
		for _, o := range outcomes {
			if o.Ask == answer.Ask { // Another that was refused stays open, and is put again.
				result.receipt, err = o.Receipt, o.Err
			}
		}
		result.err = err
		return result
	}
}

// settle reports whether the Ask is closed. If not, the prompt shows why.
func (s sent) settle() bool {
	if s.err == nil || errors.Is(s.err, factory.ErrAnswered) {
		return true
	}
	s.to.stage, s.to.problem = choosing, s.err
	return false
}
