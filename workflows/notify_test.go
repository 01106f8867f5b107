package workflows

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNotifyShapes(t *testing.T) {
	const usual = " [aborted ask completed] 1h0m0s 3}"
	for notify, want := range map[string]string{
		"":                               "[]",
		"http://h":                       "[{http://h map[]  " + usual + "]",
		"{webhook: 'http://h/${PATH}'}":  "[{http://h/${PATH} map[]  " + usual + "]",
		"{slack: http://h}":              "[{http://h map[] slack " + usual + "]",
		"{slack: {url: http://h}}":       "[{http://h map[] slack " + usual + "]",
		"{format: slack, url: http://h}": "[{http://h map[] slack " + usual + "]",
		"{webhook: {url: http://h, headers: {A: b}}}":       "[{http://h map[A:b]  " + usual + "]",
		"{webhook: http://h, command: c}":                   "[{http://h map[]  " + usual + " { map[]  c" + usual + "]",
		"[{command: c, on: [end, aborted], reminders: 0}]":  "[{ map[]  c [aborted completed] 1h0m0s 0}]",
		"[{command: c, on: ask, remind: 5m}, {command: d}]": "[{ map[]  c [ask] 5m0s 3} { map[]  d" + usual + "]",
		"{}":                           `needs "webhook", "slack" or "command"`,
		"{webhok: http://h}":           `did you mean "webhook"`,
		"{webhook: example.test}":      "1:19: a webhook must be an http or https address",
		"{webhook: '${'}":              "malformed reference",
		"{webhook: {format: slack}}":   `a webhook needs "url"`,
		"{command: c, on: [complete]}": `did you mean "completed"`,
		"{command: c, on: []}":         "on is empty",
		"{command: c, reminders: -1}":  "0 for none",
		"{command: c, remind: 5}":      "needs a unit",
		"{url: http://h, format: xml}": "expected one of json, slack",
		"{command: 'c {{inputs.x}}'}":  "RALPH_INPUT_X",
	} {
		_, _ = load(t, "", "notify: "+notify, nil) // It only has to write the file.
		config, err := LoadConfig("config.yaml")
		if got := fmt.Sprint(config.Notify); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %s, %v; want %s", notify, got, err, want)
		}
	}
}

func TestWebhookVariableIsASecret(t *testing.T) {
	w, err := load(t, "steps: {id: a, run: a}", "notify: {slack: '${HOOK}'}\nsecrets: [OTHER]", nil)
	if err != nil || !slices.Equal(w.Secrets, []string{"OTHER", "HOOK"}) {
		t.Errorf("got %v, %v", w, err)
	}
}
