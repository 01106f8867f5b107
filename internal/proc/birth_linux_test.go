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
