package envref

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	env := map[string]string{"A": "one", "EMPTY": "", "NESTED": "${A}"}
	lookup := func(name string) (string, bool) { v, ok := env[name]; return v, ok }
	tests := []struct{ value, want, wantErr string }{
		{value: "${A}/${A}", want: "one/one"},
		{value: "$A costs $5", want: "$A costs $5"},
		{value: "[${EMPTY}]", want: "[]"},
		{value: "${EMPTY:-x} ${B:-y} ${B:-} ${A:-z}", want: "x y  one"},
		{value: "$${A}", want: "${A}"},
		{value: "${NESTED}", want: "${A}"},
		{value: "${B}", wantErr: "B is not set"},
		{value: "${A", wantErr: "malformed"},
	}
	for _, tt := range tests {
		got, err := Expand(tt.value, lookup)
		if tt.wantErr != "" {
			if err == nil || !strings.Contains(err.Error(), tt.wantErr) {
				t.Errorf("%q: error %v, want one with %q", tt.value, err, tt.wantErr)
			}
		} else if err != nil || got != tt.want {
			t.Errorf("%q = %q, %v; want %q", tt.value, got, err, tt.want)
		}
	}
}
