package handoff

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// pageOf returns the page of an Ask about the step "my step" of a pipeline so defined.
func pageOf(t *testing.T, d beads.Definition, failure string, precedent *beads.Resolution) string {
	d.Root, d.Workflow = "/my project", &workflows.Workflow{Name: "a`b", Steps: []workflows.Step{{ID: "my step", Run: "false"}}}
	var s fold.State
	if err := s.Apply(beads.Event{Seq: 1, Type: beads.PipelineStarted, Pipeline: "p1", Definition: &d}); err != nil {
		t.Fatal(err)
	}
	ask := &fold.Ask{ID: "p1-1", Kind: beads.FailureAsk, Step: "my step", Text: failure, FailureType: escalation.Error, Reason: escalation.SameError, Attempts: 2}
	return string(Page(s.Pipeline("p1"), ask, precedent, store.Dir(t.TempDir()), "factory", "/my trees/p1"))
}

func expect(t *testing.T, page string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("%q is not in:\n%s", part, page)
		}
	}
}

func TestPageKeepsUsersTextAsText(t *testing.T) {
	expect(t, pageOf(t, beads.Definition{}, "```\n# boom\x1b[2J", nil),
		"# `` a`b `` stopped at `my step`\n", "````\n```\n# boom\\x1b[2J\n````",
		"cd '/my project'\nfactory logs p1 'my step'", "factory answer p1-1 skip\n", "factory resume p1\n")
}

func TestPageSaysWhereTheWorkIs(t *testing.T) {
	expect(t, pageOf(t, beads.Definition{}, "boom", nil), "In `/my project`, as the last attempt left it.")
	expect(t, pageOf(t, beads.Definition{Git: &beads.Git{}}, "boom", nil), "This step's is in `/my trees/p1`", "factory shell p1 'my step'")
	expect(t, pageOf(t, beads.Definition{Git: &beads.Git{}, Home: "h"}, "boom", nil), "in the cluster's store")
}

func TestPageTellsOfAPrecedent(t *testing.T) {
	if page := pageOf(t, beads.Definition{}, "boom", nil); strings.Contains(page, "Seen before") {
		t.Errorf("a new failure has been seen before:\n%s", page)
	}
	earlier := &beads.Resolution{Ask: "p0-1", Worked: true, Answer: &beads.Answer{Action: beads.Reassign, Agent: "spare", By: "root", Note: "Use port 2."}}
	expect(t, pageOf(t, beads.Definition{}, "boom", earlier),
		"root answered Ask p0-1 with reassign to spare, and the step succeeded. See [its page](p0-1.md).", "```\nUse port 2.\n```")
	earlier.Worked = false
	expect(t, Resolved(earlier), "which has not led to success")
}

func TestWhy(t *testing.T) {
	for _, c := range []struct {
		failure escalation.Type
		reason  escalation.Reason
		want    string
	}{
		{escalation.Error, escalation.SameError, "twice in 3 attempts"},
		{escalation.Error, escalation.Exhausted, "No attempts are left after 3"},
		{escalation.Rejected, escalation.Exhausted, "reworks are used up"},
		{escalation.Rejected, escalation.SameError, "twice in 3 attempts"},
		{escalation.RateLimit, escalation.Exhausted, "provider will not be back"},
		{escalation.Auth, escalation.NotRetryable, "Log in"},
		{escalation.Blocked, escalation.NotRetryable, "has a question"},
		{escalation.Error, escalation.NotRetryable, "type error is not retried"},
	} {
		expect(t, Why(c.failure, c.reason, 3), c.want)
	}
}
