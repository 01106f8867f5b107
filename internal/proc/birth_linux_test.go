package proc

import (
	"os/exec"
	"testing"
	"time"
)

func TestOnlyRecentBirthsSpareTheSearch(t *testing.T) {
	if _, err := openPIDCounter(); err != nil || !limitsWork() {
		t.Skip("this kernel does not show its latest pid, or processes cannot be marked after their start")
	}
	owners := []Owner{NewOwner(t.TempDir())}
	first, younger := exec.CommandContext(t.Context(), "true"), exec.CommandContext(t.Context(), "sleep", "300")
	if err := first.Run(); err != nil {
		t.Fatal(err)
	}
	if err := younger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = younger.Wait() })
	// However slow the test is, it has only just begun.
	recent := birth{first.Process.Pid, time.Now().Add(time.Hour)}

	for name, b := range map[string]birth{
		"no process":                  {0, recent.after},
		"long ago":                    {recent.pid, time.Now().Add(-time.Hour)},
		"the numbers have gone round": {1 << 30, recent.after},
	} {
		if b.leftNothing(owners) {
			t.Errorf("%s: it is sure", name)
		}
	}
	mark(younger.Process.Pid, owners[0])
	if recent.leftNothing(owners) {
		t.Error("a younger process was missed")
	}
}

func TestFrequentReadingsShowThatPidsHaveNotGoneRound(t *testing.T) {
	type reading struct{ second, pid int }
	// The process was born in second 5, and a round takes at least 10.
	for name, c := range map[string]struct {
		readings []reading
		sure     bool
	}{
		"within a round of its birth": {[]reading{{14, 90}}, true},
		"one reading, too late":       {[]reading{{16, 90}}, false},
		"rising throughout":           {[]reading{{1, 10}, {9, 20}, {17, 20}, {25, 90}}, true},
		"watched only after":          {[]reading{{9, 20}, {17, 30}, {25, 90}}, false},
		"unwatched for a round":       {[]reading{{1, 10}, {9, 20}, {20, 30}, {25, 90}}, false},
		"gone round":                  {[]reading{{1, 10}, {9, 80}, {17, 5}, {25, 90}}, false},
		"unreadable once":             {[]reading{{1, 10}, {9, 0}, {17, 30}, {25, 90}}, false},
	} {
		counter, sure := pidCounter{round: 10 * time.Second}, false
		for _, r := range c.readings {
			at := time.Unix(int64(r.second), 0)
			sure = counter.note(r.pid, at, at, time.Unix(5, 0))
		}
		if sure != c.sure {
			t.Errorf("%s: sure is %v", name, sure)
		}
	}
}
