package writeup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

func jobOf(pr protocol.Proposal) *protocol.Job {
	return &protocol.Job{
		ID:    protocol.JobID{Pipeline: "p"},
		Task:  &beads.Task{ID: "7", Title: "A basket", URL: "https://example.com/acme/plans/issues/7"},
		Place: &protocol.Place{Proposal: &pr},
	}
}

func TestBodyFillsTheTemplate(t *testing.T) {
	job := jobOf(protocol.Proposal{
		Summaries: []string{"build: Done.\n```\nopen"}, Checks: []string{"make test"}, FollowUps: []string{"Cache it"},
		Proof: &beads.Proof{Verdict: beads.Proven}, Under: []protocol.Foundation{{URL: "PULL"}, {Commit: "merged"}},
	})
	const (
		links   = "Closes acme/plans#7\n\nIt builds on PULL, which is to be merged first.\n\n"
		summary = "> build: Done.\n> ```\n> open\n\n> - A commit\n\n"
		task    = "## Task\n\n> A basket\n\n"
		checks  = "These passed before this was pushed:\n\n```\nmake test\n```\n\n**Proof:** proven: new tests fail without the change, and pass with it.\n\n"
		end     = "## Follow-ups\n\n- Cache it\n\nMade by the RALPH Factory pipeline p.\n"
	)
	for template, want := range map[string]string{
		"": links + "## Summary\n\n" + summary + task + "## Checks\n\n" + checks + end,
		"<!--\n# Summary\n-->\n\n### Type of change\n- [ ] Fix": links + "## Summary\n\n" + summary +
			"<!--\n# Summary\n-->\n\n### Type of change\n- [ ] Fix\n\n" + task + "## Checks\n\n" + checks + end,
		"# What does this do?\n<!-- Say. -->\n\nTest plan\n---\n\n# Related issues\n": "# What does this do?\n<!-- Say. -->\n\n" + summary +
			"Test plan\n---\n\n" + checks + "# Related issues\n\n" + links + task + end,
	} {
		if diff := cmp.Diff(want, Body(job, "https://example.com/acme/shop", "- A commit", template)); diff != "" {
			t.Errorf("%q:\n%s", template, diff)
		}
	}
}

func TestBodyIsNeverTooLongAndSkippedWorkClosesNothing(t *testing.T) {
	long := strings.Repeat("@\n", 1<<16)
	many := strings.Split(strings.Repeat(long+"|", 8), "|")
	job := jobOf(protocol.Proposal{Summaries: many, Checks: many, FollowUps: many, Proof: &beads.Proof{Findings: []beads.Finding{{Text: long}}}})
	job.Unticked = true
	body := Body(job, "", long, strings.Repeat("x", 2*maxPart))
	if n := utf8.RuneCountInString(body); n > 65536 || strings.Contains(body, "Closes") {
		t.Errorf("%d characters, starting %.50q", n, body)
	}
}
