package cli

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 10, 8, 0, 0, 0, time.FixedZone("", 3600))
	for typed, want := range map[string]string{
		"90m":                  "2026-03-10T05:30:00Z",
		"2d":                   "2026-03-08T07:00:00Z",
		"2026-03-09":           "2026-03-08T23:00:00Z",
		"2026-03-09 22:00":     "2026-03-09T21:00:00Z",
		"2026-03-09T22:00:00Z": "2026-03-09T22:00:00Z",
	} {
		if got, err := parseSince(typed, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"12", "-1h", "03/09/2026"} {
		if got, err := parseSince(typed, now); err == nil {
			t.Errorf("%s was read as %v", typed, got)
		}
	}
}
