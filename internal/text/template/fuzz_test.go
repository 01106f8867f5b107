package template

import (
	"strings"
	"testing"
)

func FuzzFill(f *testing.F) {
	f.Add("{{ inputs.a }} {{{steps.4.2.output}}} {{.Go}} {{retryContext}}{{task.}}")
	f.Fuzz(func(t *testing.T, s string) {
		// A value that looks like a field must come through as it is.
		const value = "\x00{{inputs.other}}"
		fields, values := Fields(s), map[string]string{}
		for _, field := range fields {
			values[string(field)] = value
		}
		filled := Fill(s, values)
		if len(fields) == 0 && filled != s || !strings.Contains(s, "\x00") && strings.Count(filled, value) != len(fields) {
			t.Fatalf("%q became %q", fields, filled)
		}
	})
}
