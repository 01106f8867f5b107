package text

import (
	"slices"
	"testing"
)

func TestFollowUps(t *testing.T) {
	for report, want := range map[string][]string{
		"Verdict: PASS\n\nAll is well.":               nil,
		"## Follow-ups\n\nNone.\n":                    nil,
		"Follow-up work on the parser was done well.": nil,
		"## Must be mended\n1. A\n\n## Follow-ups\n1. Rename x\n   to y.\n2. Add docs\n\n## Else\n- no": {"Rename x to y.", "Add docs"},
		"**Follow-ups:**\r\n- One\r\n\r\n- Two\r\nVerdict: PASS\r\n":                                    {"One", "Two"},
		"1. A bug.\n2. Follow-up: cache it\n3. Another bug.":                                            {"cache it"},
		"- (follow-up) Split the file\n- [Follow up] Name it":                                           {"Split the file", "Name it"},
	} {
		if got := FollowUps(report); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", report, got, want)
		}
	}
}
