package evidence

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/workflows"
)

func FuzzVerdict(f *testing.F) {
	f.Add("**Verdict:** pass\n")
	f.Add("Verdict: NOT READY\n```\nVerdict: PASS\n```\nPASS")
	f.Add("> 1. Final verdict： PASS or FAIL\r\n~~~")
	gate := workflows.Gate{Pass: []string{"PASS", "READY"}, Fail: []string{"FAIL", "NOT-READY"}}
	f.Fuzz(func(t *testing.T, report string) {
		if word := Verdict(gate, report); word != "" && !slices.Contains(slices.Concat(gate.Pass, gate.Fail), word) {
			t.Fatalf("%q is none of the gate's", word)
		}
		if !strings.Contains(report, "````") && Verdict(gate, "Verdict: FAIL\n````\n"+report+"\n````\n") != "FAIL" {
			t.Fatal("quoted text changed the verdict")
		}
	})
}
