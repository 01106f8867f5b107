package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/ralphfactory/ralph-factory/factory"
)

// Session is what the operator has done on a full screen, which outlasts that screen.
type Session struct {
	// Said are the results of the actions, a line each.
	Said []string
	// Driven are the pipelines that actions have reopened, and that the process therefore drives.
	Driven []factory.Pipeline
	// goals holds, by pipeline, the Fulfilled of the last such action.
	goals map[string]func(factory.Pipeline) bool
}

func (s *Session) record(a acted) {
	if a.err != nil {
		return
	}
	for _, line := range a.result.Lines {
		s.Said = append(s.Said, line.Text)
	}
	if s.goals == nil {
		s.goals = map[string]func(factory.Pipeline) bool{}
	}
	for _, p := range a.result.Driven {
		if _, known := s.goals[p.ID]; !known {
			s.Driven = append(s.Driven, p)
		}
		s.goals[p.ID] = a.result.Fulfilled
	}
}

// Fulfilled is as in [action.Result], for all of the session's actions.
func (s Session) Fulfilled(p factory.Pipeline) bool { return s.goals[p.ID] == nil || s.goals[p.ID](p) }

// fullScreen returns a program that takes over the terminal.
func fullScreen(ctx context.Context, model tea.Model, opts WatchOptions) *tea.Program {
	return tea.NewProgram(model, tea.WithContext(ctx), tea.WithInput(opts.In), tea.WithOutput(opts.Display.Terminal()),
		tea.WithoutSignalHandler(), tea.WithColorProfile(colorprofile.ANSI), tea.WithFPS(30))
}

// screenOf returns rows as the whole screen, with a margin.
func screenOf(rows []string) tea.View {
	view := tea.NewView(" " + strings.Join(rows, "\n "))
	view.AltScreen = true
	return view
}
