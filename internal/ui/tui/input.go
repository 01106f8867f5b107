package tui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// keyOf returns the name of the key that was pressed, or "" if msg is no key press.
func keyOf(msg tea.Msg) string {
	if press, ok := msg.(tea.KeyPressMsg); ok {
		return press.String()
	}
	return ""
}

// isEnter reports whether a key is a carriage return or a line feed.
func isEnter(key string) bool { return key == "enter" || key == "ctrl+j" }

// newField returns an empty, unstyled line of input that takes keys.
func newField() textinput.Model {
	input := textinput.New()
	input.Prompt = ""
	input.SetStyles(textinput.Styles{})
	input.Focus()
	return input
}
