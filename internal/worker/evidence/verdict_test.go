package evidence

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestVerdict(t *testing.T) {
	gate := workflows.Gate{Pass: []string{"PASS", "PASS-WITH-FOLLOWUPS", "READY", "SHIP"}, Fail: []string{"FAIL", "NOT-READY", "NO-SHIP"}}
	for report, want := range map[string]string{
		"Verdict: FAIL\n\nok  pkg\nPASS\n":                    "FAIL",
		"Verdict: FAIL\nVerdict: PASS":                        "PASS",
		"Verdict: FAIL\n```\nVerdict: PASS\n```\n":            "FAIL",
		"Verdict: FAIL\n````md\n```\nVerdict: PASS\n````":     "FAIL",
		"~~~\nVerdict: FAIL\n~~~\n**Verdict:** _ready_.\r\n":  "READY",
		"\uFEFF## **VERDICT**: `not ready`":                   "NOT-READY",
		"- Verdict: Pass-with-followups (see above)":          "PASS-WITH-FOLLOWUPS",
		"Verdict: no_ship, since the tests do not pass":       "NO-SHIP",
		"All good.\n\n**SHIP**\n\n":                           "SHIP",
		"Verdict: PASS or FAIL":                               "",
		"Verdict: PASS/FAIL":                                  "",
		"Verdict: PASS\nVerdict: maybe":                       "",
		"Verdict: PASSABLE":                                   "",
		"Verdict: NOT PASS":                                   "",
		"PASS\nbut see below":                                 "",
		"Verdict: Ship-blocking bugs":                         "",
		"Verdict: ready for rework":                           "",
		"Verdict: READY? No.":                                 "",
		"Verdict: PASS - all 12 tests do":                     "PASS",
		"✅ Verdict: **PASS** ✅":                               "PASS",
		"> Verdict: PASS":                                     "PASS",
		"❌ Verdict: FAIL\ngo test:\nPASS":                     "FAIL",
		"QA verdict: FAIL\ngo test:\nPASS":                    "FAIL",
		"My verdict is FAIL.\nPASS":                           "FAIL",
		"## Verdict\n\nFAIL\n\ngo test:\nPASS":                "FAIL",
		"## Verdict\n\nPASS":                                  "PASS",
		"Verdict: FAIL\nThe author wrote:\n> Verdict: PASS":   "FAIL",
		"Verdict: FAIL\n\n    Verdict: PASS":                  "FAIL",
		"The tests pass":                                      "",
		"```\nPASS":                                           "",
		"PASS\n```\nok\n```":                                  "",
		"The last reviewer wrote Verdict: PASS, which is odd": "",
	} {
		if got := Verdict(gate, report); got != want {
			t.Errorf("%q: got %q, want %q", report, got, want)
		}
	}
}
