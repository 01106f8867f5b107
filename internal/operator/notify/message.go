package notify

import (
	"fmt"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Bounds on a message: on its lists, on the names in its text, and on its error.
const (
	maxListed = 500
	maxNamed  = 5
	maxError  = 2000
)

// Origin is the factory that messages come from.
type Origin struct {
	// Project is its name, and Command how the factory is called from its root.
	Project, Command string
	// Handoff returns the path of an Ask's page, or "".
	Handoff func(ask string) string
}

// Message is the JSON that receivers get. Fields are added, never changed.
// In a message about several pipelines or Asks, the singular fields describe the first.
type Message struct {
	// ID is the same when a message is sent again.
	ID string `json:"id"`
	// Event is "ask", "completed" or "aborted".
	Event   string    `json:"event"`
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	// Text says it in one line.
	Text     string `json:"text"`
	Count    int    `json:"count"`
	Pipeline string `json:"pipeline"`
	Name     string `json:"name"`
	// Command is what to type next.
	Command string `json:"command"`

	Ask         string            `json:"ask,omitempty"`
	Kind        beads.AskKind     `json:"kind,omitempty"`
	Step        string            `json:"step,omitempty"`
	FailureType escalation.Type   `json:"failure_type,omitempty"`
	Reason      escalation.Reason `json:"reason,omitempty"`
	Fingerprint string            `json:"fingerprint,omitempty"`
	// Error is the error, or the question.
	Error    string         `json:"error,omitempty"`
	Actions  []beads.Action `json:"actions,omitempty"`
	Handoff  string         `json:"handoff,omitempty"`
	Reminder int            `json:"reminder,omitempty"`
	Asks     []Ask          `json:"asks,omitempty"`

	Pipelines []End `json:"pipelines,omitempty"`
}

func (o Origin) message(n notice, now time.Time) (m Message) {
	if n.cause != nil {
		m = o.asks(*n.cause)
	} else {
		m = o.ends(n.ends)
	}
	m.Reminder = n.reminder
	if n.reminder > 0 {
		m.Text = "Reminder: " + m.Text
	}
	m.ID, m.Time, m.Project, m.Text = fmt.Sprintf("%s-%d", n.topic(), m.Count), now.UTC(), o.Project, text.Line(m.Text)
	return m
}

func (o Origin) asks(c Cause) Message {
	first := c.Asks[0]
	m := Message{
		Event: askEvent, Count: len(c.Asks), Pipeline: first.Pipeline, Name: first.Name, Command: fmt.Sprintf("%s answer %s ACTION", o.Command, first.ID),
		Ask: first.ID, Kind: c.Ask.Kind, Step: first.Step, FailureType: c.Ask.FailureType, Reason: c.Ask.Reason, Fingerprint: c.Ask.Fingerprint,
		Error: text.Head(text.Printable(c.Ask.Text), maxError), Actions: c.Actions, Asks: c.Asks[:min(len(c.Asks), maxListed)],
	}
	if m.Kind != beads.ApprovalAsk {
		m.Handoff = o.Handoff(first.ID)
	}
	switch {
	case m.Count > 1:
		m.Text = fmt.Sprintf("%d Asks have one cause (%s): %s", m.Count, m.FailureType, some(c.Asks, func(a Ask) string { return a.label(a.Name) + " at " + a.Step }))
		m.Command = fmt.Sprintf("%s answer --all-like %s ACTION", o.Command, first.ID)
	case m.Kind == beads.ApprovalAsk:
		m.Text = fmt.Sprintf("%s needs your approval at %s", first.label(m.Name), m.Step)
	case m.Kind == beads.QuestionAsk:
		m.Text = fmt.Sprintf("%s has a question at %s", first.label(m.Name), m.Step)
	default:
		m.Text = fmt.Sprintf("%s has stopped at %s (%s)", first.label(m.Name), m.Step, m.FailureType)
	}
	return m
}

func (o Origin) ends(ends []End) Message {
	first := ends[0]
	m := Message{Event: string(first.State), Count: len(ends), Pipeline: first.Pipeline, Name: first.Name, Pipelines: ends[:min(len(ends), maxListed)]}
	if m.Count > 1 {
		m.Text = fmt.Sprintf("%d pipelines %s: %s", m.Count, m.Event, some(ends, func(e End) string { return e.label(e.Name) }))
		m.Command = o.Command + " report"
		return m
	}
	m.Text = fmt.Sprintf("%s (%s) is %s", first.label(m.Name), m.Pipeline, m.Event)
	if first.Landing == beads.Merged {
		m.Text += ", and merged"
	}
	if details := strings.TrimSpace(strings.Join([]string{first.Reason, first.Branch, first.URL}, " ")); details != "" {
		m.Text += ": " + details
	}
	m.Command = o.Command + " status " + first.Pipeline
	return m
}

// some names the first few items, and counts the others.
func some[T any](items []T, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), maxNamed)] {
		names = append(names, name(item))
	}
	if left := len(items) - len(names); left > 0 {
		return fmt.Sprintf("%s and %d more", text.List(names), left)
	}
	return text.List(names)
}

// slack returns the message in Slack's markup. Nothing in it can mention a channel, make a link of other words or end a block.
func (m Message) slack() string {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace
	lines := []string{escape(fmt.Sprintf("[%s] %s", m.Project, m.Text))}
	if m.Error != "" {
		lines = append(lines, "```\n"+escape(m.Error)+"\n```")
	}
	next := "`" + escape(m.Command) + "`"
	if len(m.Actions) > 0 {
		next += " (" + text.List(m.Actions) + ")"
	}
	return strings.Join(append(lines, next), "\n")
}

// variables returns the main fields as entries of an environment.
func (m Message) variables() []string {
	return []string{
		"RALPH_EVENT=" + m.Event, "RALPH_TEXT=" + m.Text, fmt.Sprint("RALPH_COUNT=", m.Count), fmt.Sprint("RALPH_REMINDER=", m.Reminder),
		"RALPH_PIPELINE=" + m.Pipeline, "RALPH_NAME=" + m.Name, "RALPH_STEP=" + m.Step, "RALPH_ASK=" + m.Ask,
		"RALPH_FAILURE_TYPE=" + string(m.FailureType), "RALPH_ERROR=" + m.Error,
	}
}
