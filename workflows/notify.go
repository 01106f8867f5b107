package workflows

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
)

// Notify is one receiver of notifications. Exactly one of Webhook and Command is set.
type Notify struct {
	// Webhook and the values of Headers may contain ${NAME} references.
	Webhook string
	Headers map[string]string
	// Format is "json" or "slack", or "" to go by the address.
	Format string
	// Command is a shell script.
	Command string
	// On contains some of "aborted", "ask" and "completed", in that order.
	On []string
	// An open Ask is told again after Remind, at most Reminders times.
	Remind    time.Duration
	Reminders int
}

// notifyEvents gives the events that each word of "on" stands for.
var notifyEvents = map[string][]string{
	"ask": {"ask"}, "asks": {"ask"},
	"completed": {"completed"}, "aborted": {"aborted"},
	"end": {"aborted", "completed"}, "ends": {"aborted", "completed"},
}

var (
	wholeReference = regexp.MustCompile(`^\$\{(\w+)\}$`)
	headerName     = regexp.MustCompile(`^[\w-]+$`)
)

// notify reads one entry or a list of them. An address alone is a webhook.
func (d *decoder) notify(n *yaml.Node) (all []Notify) {
	for _, item := range d.items(n) {
		entry := Notify{On: []string{"aborted", "ask", "completed"}, Remind: time.Hour, Reminders: 3}
		if isMap(item) {
			all = append(all, d.receivers(item, entry)...)
		} else {
			entry.Webhook = d.address(item)
			all = append(all, entry)
		}
	}
	return all
}

// receivers returns a receiver for each of an entry's webhook, slack and command.
func (d *decoder) receivers(n *yaml.Node, shared Notify) (all []Notify) {
	var (
		own    []Notify
		s      schema
		before = len(d.problems)
	)
	hook := func(format string) func(*yaml.Node) {
		return func(n *yaml.Node) {
			if !isMap(n) {
				own = append(own, Notify{Webhook: d.address(n), Format: format})
				return
			}
			from := len(own) // As in webhook: {url: …, format: slack}.
			d.record(n, []string{"url"}, schema{name: "a webhook", keys: keys{"url": s.keys["url"], "format": s.keys["format"], "headers": s.keys["headers"]}})
			for i := from; i < len(own); i++ {
				own[i].Format = format
			}
		}
	}
	s = schema{
		name: "notify",
		keys: keys{
			"webhook":   hook(""),
			"slack":     hook("slack"),
			"url":       func(n *yaml.Node) { own = append(own, Notify{Webhook: d.address(n)}) },
			"command":   func(n *yaml.Node) { own = append(own, Notify{Command: d.script(n, "command")}) },
			"format":    func(n *yaml.Node) { shared.Format = choice(d, n, "format", "json", "slack") },
			"headers":   func(n *yaml.Node) { shared.Headers = d.headers(n) },
			"on":        func(n *yaml.Node) { shared.On = d.notifyOn(n) },
			"remind":    func(n *yaml.Node) { shared.Remind = d.limit(n, "remind") },
			"reminders": func(n *yaml.Node) { shared.Reminders = d.reminders(n) },
		},
		synonyms: map[string]string{"events": "on", "when": "on", "run": "command", "script": "command", "remind_every": "remind", "remind_after": "remind", "max_reminders": "reminders"},
	}
	d.fields(n, s)
	if len(own) == 0 && len(d.problems) == before {
		d.fail(n, `notify needs "webhook", "slack" or "command"`)
	}
	for _, o := range own {
		receiver := shared
		receiver.Webhook, receiver.Command = o.Webhook, o.Command
		if o.Format != "" {
			receiver.Format = o.Format
		}
		all = append(all, receiver)
	}
	return all
}

// CheckWebhook reports what is wrong with an address whose references are
// filled. The error does not repeat it, since it may be a secret.
func CheckWebhook(address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("a webhook must be an http or https address")
	}
	return nil
}

func (d *decoder) address(n *yaml.Node) string {
	value, ok := d.word(n, "a webhook's address")
	if !ok {
		return ""
	}
	if err := envref.Check(value); err != nil {
		d.fail(n, "%v", err)
	} else if err := CheckWebhook(value); err != nil && !strings.Contains(value, "${") {
		d.fail(n, "%v, or a reference to one such as ${WEBHOOK_URL}", err)
	}
	return value
}

func (d *decoder) headers(n *yaml.Node) map[string]string {
	headers := map[string]string{}
	for _, e := range d.entries(n, "headers") {
		name := e.key.Value
		if !headerName.MatchString(name) {
			d.fail(e.key, "%q is not a name for a header", name)
		}
		headers[name], _ = d.word(e.value, "headers."+name)
		if err := envref.Check(headers[name]); err != nil {
			d.fail(e.value, "headers.%s: %v", name, err)
		}
	}
	return headers
}

func (d *decoder) notifyOn(n *yaml.Node) (on []string) {
	words := d.words(n, "on")
	if len(d.items(n)) == 0 {
		d.fail(n, "on is empty; leave it out for every event")
	}
	for _, word := range words {
		on = append(on, notifyEvents[word.value]...)
		if notifyEvents[word.value] == nil {
			d.fail(word.node, "unknown event %q%s", word.value, text.Choices(word.value, []string{"ask", "end", "completed", "aborted"}))
		}
	}
	slices.Sort(on)
	return slices.Compact(on)
}

func (d *decoder) reminders(n *yaml.Node) int {
	value, ok := d.word(n, "reminders")
	number, err := strconv.Atoi(value)
	if ok && (err != nil || number < 0) {
		d.fail(n, "reminders must be a whole number, or 0 for none, not %q", value)
	}
	return number
}

// secretAddresses names the variables that contain a whole address.
func secretAddresses(receivers []Notify) (names []string) {
	for _, r := range receivers {
		if m := wholeReference.FindStringSubmatch(r.Webhook); m != nil {
			names = append(names, m[1])
		}
	}
	return names
}
