package envref

import (
	"strings"
	"testing"
)

func FuzzExpand(f *testing.F) {
	f.Add("${A}/${B:-x} $${C} ${ $$${D}")
	f.Fuzz(func(t *testing.T, value string) {
		lookup := func(string) (string, bool) { return "${AGAIN}", true }
		if _, err := Expand(value, lookup); (err == nil) != (Check(value) == nil) {
			t.Fatalf("Check says %v, and Expand %v", Check(value), err)
		}
		if got, err := Expand(strings.ReplaceAll(value, "${", "$${"), lookup); err != nil || got != value {
			t.Fatalf("escaped, it became %q: %v", got, err)
		}
	})
}
