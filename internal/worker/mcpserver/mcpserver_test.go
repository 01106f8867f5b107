package mcpserver

import (
	"path/filepath"
	"testing"
)

func TestRestartsAreCountedUpToTheLimit(t *testing.T) {
	dir := t.TempDir()
	for counted := range MaxRestarts + 3 {
		if got, want := Restarts(dir), min(counted, MaxRestarts); got != want {
			t.Errorf("after %d restarts: %d, want %d", counted, got, want)
		}
		if err := CountRestart(dir); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnEndedAttemptHasNoRestarts(t *testing.T) {
	gone := filepath.Join(t.TempDir(), "gone")
	if err := CountRestart(gone); err == nil || Restarts(gone) != 0 {
		t.Errorf("got %v, and %d restarts", err, Restarts(gone))
	}
}
