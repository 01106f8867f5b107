package inspect

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestTheVerdictOfAReportThatWasNotJournalled(t *testing.T) {
	gate := &workflows.Gate{Pass: []string{"PASS", "PASS-WITH-NOTES"}, Fail: []string{"FAIL"}}
	for report, want := range map[string]string{"**Verdict:** pass": "PASS", "Verdict: PASS-WITH-NOTES\n": "PASS-WITH-NOTES", "It passes.": ""} {
		if got := verdictIn(report, gate); got != want {
			t.Errorf("%q gives %q, want %q", report, got, want)
		}
	}
}
