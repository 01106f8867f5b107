package escalation

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func analyze(output string) Failure {
	return Analyze(Error, "exit status 1", strings.NewReader(output))
}

func TestFingerprint(t *testing.T) {
	tests := []struct {
		name, a, b string
		same       bool
	}{
		{"timestamps", "2026-01-02T03:04:05Z refused", "2026-01-03T09:00:00.123+01:00 refused", true},
		{"Unix times", "at 1798201543 refused", "at 1798201599 refused", true},
		{"durations", "--- FAIL: TestA (0.01s)", "--- FAIL: TestA (1.20s)", true},
		{"scratch folders", "open /tmp/tmp.aB3/x: denied", "open /tmp/tmp.Zq9/x: denied", true},
		{"addresses and pids", "pid 41 at 0xc000123456", "pid 977 at 0xc000999999", true},
		{"colour", "\x1b[31mboom\x1b[0m", "boom", true},
		{"progress overwrites", "10%\r50%\rboom\r\n", "boom\n", true},
		{"order of lines", "a failed\nb failed", "b failed\na failed", true},
		{"test names", "--- FAIL: TestA", "--- FAIL: TestB", false},
		{"values", "got 3, want 5", "got 4, want 5", false},
		{"files in a scratch folder", "open /tmp/x/a.txt: denied", "open /tmp/x/b.txt: denied", false},
		{"one failure fewer", "FAIL\nFAIL", "FAIL", false},
		{"digits swapped between lines", "a 1\nb 2", "a 2\nb 1", false},
		{"a difference far from the end", "missing foo\n" + strings.Repeat("ok\n", 5000), "missing bar\n" + strings.Repeat("ok\n", 5000), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if same := analyze(tt.a).Fingerprint == analyze(tt.b).Fingerprint; same != tt.same {
				t.Errorf("same = %v, want %v", same, tt.same)
			}
		})
	}
}

func TestFingerprintCoversTypeAndHeadline(t *testing.T) {
	base := Analyze(Error, "exit status 1", nil).Fingerprint
	if Analyze(Error, "exit status 2", nil).Fingerprint == base {
		t.Error("another exit status has the same fingerprint")
	}
	if Analyze(Timeout, "exit status 1", nil).Fingerprint == base {
		t.Error("another type has the same fingerprint")
	}
}

func TestLongOutputIsBoundedAndKeepsTheError(t *testing.T) {
	filler := strings.Repeat("ok   some/package\n", 20_000)
	f := analyze(filler + "--- FAIL: TestNeedle\n" + filler + strings.Repeat("é", 1<<20) + "\nthe end\n")
	for _, want := range []string{"exit status 1\n", "TestNeedle", "the end"} {
		if !strings.Contains(f.Error, want) {
			t.Errorf("the error lacks %q:\n%s", want, f.Error)
		}
	}
	if size := len(f.Error) + len(f.Output); size > 20_000 {
		t.Errorf("the failure holds %d bytes", size)
	}
	if !utf8.ValidString(f.Error + f.Output) {
		t.Error("a character was cut in two")
	}
}
