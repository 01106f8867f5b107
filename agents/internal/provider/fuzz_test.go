package provider

import (
	"testing"
	"time"
)

func FuzzReset(f *testing.F) {
	for _, message := range []string{"try again in 1m30.5s", "resets Feb 3rd at 3:10pm (Asia/Tokyo)", `"resets_at": 1800000000`, `"retryDelay": "9e99d"`} {
		f.Add(message)
	}
	now := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, message string) {
		at := Reset(message, now)
		if _, err := at.MarshalJSON(); err != nil {
			t.Fatal("it cannot be journalled:", err)
		}
		if !at.IsZero() && !unixTime.MatchString(message) && now.Sub(at) > justPassed {
			t.Fatal("it is past:", at)
		}
	})
}
