package escalation

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func analyze(output string) Failure {
	return Analyze(Error, "exit status 1", strings.NewReader(output))
}

// numberedLines returns n lines, each the format with its number.
func numberedLines(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i)
	}
	return b.String()
}

func TestHeadlines(t *testing.T) {
	tests := []struct {
		a, b string
		same bool
	}{
		{"exit status 1", "exit status 2", false},
		{"killed by SIGSEGV", "killed by SIGKILL", false},
		{"verify `go test ./a`: exit status 1", "verify `go test ./b`: exit status 1", false},
		{"API Error: 401 invalid key", "API Error: 403 invalid key", false},
		{"step 1 of the plan is unclear", "step 2 of the plan is unclear", false},
		{"timed out after 1h0m0s", "timed out after 30m0s", true},
		{"rate limited: try again in 20s", "rate limited: try again in 1.5s", true},
		{"the token expired at 2026-01-02T03:04:05Z", "the token expired at 2026-01-03T00:00:00Z", true},
		{"overloaded (request id: 9f2)", "overloaded (request id: 1c7)", true},
		{"overloaded, see req_011CSHoEeqs5C35K2UUqR7Fy", "overloaded, see req_011CTbnWkAhGrdeLqmNoPxyz", true},
		{`401 {"message":"expected a key","request_id":"req_a1"}`, `401 {"message":"expected a key","request_id":"req_b2"}`, true},
	}
	for _, tt := range tests {
		a, b := Analyze(Error, tt.a, nil), Analyze(Error, tt.b, nil)
		if same := a.Fingerprint == b.Fingerprint; same != tt.same {
			t.Errorf("same = %v, want %v:\n%q\n%q", same, tt.same, a.Compared, b.Compared)
		}
	}
	if Analyze(Error, "x", nil).Fingerprint == Analyze(Setup, "x", nil).Fingerprint {
		t.Error("another type has the same fingerprint")
	}
}

func TestTimeoutIsWhereItStalled(t *testing.T) {
	const steps = "fetched\nunpacked\nconfigured\n"
	tests := []struct {
		name, a, b string
		same       bool
	}{
		{"a step further", "step 1\n", "step 1\nstep 2\n", false},
		{"further, with the same last line", "users\ndone\n", "users\ndone\norders\ndone\n", false},
		{"further, with the same wait", "step 1\nwaiting for lock\n", "step 1\nstep 2\nwaiting for lock\n", false},
		{"further along a meter", "copy\n10%\r40%", "copy\n10%\r80%", false},
		{"further along a count", "[3/9] linking\n", "[7/9] linking\n", false},
		{"further through the tests", "=== RUN TestA\n", "=== RUN TestA\n--- PASS: TestA (1s)\n=== RUN TestB\n", false},
		{"further through a build", "Compiling a\n", "Compiling a\nCompiling b\n", false},
		{"waiting for another thing", "up\nwaiting for db\n", "up\nwaiting for cache\n", false},
		{"waiting for the next thing", "waiting for shard 1\n", "waiting for shard 1\nwaiting for shard 2\n", false},
		{"more waiting", "connect\nstill waiting\n", "connect\n" + strings.Repeat("still waiting\n", 50), true},
		{"some waiting and none", "connect to db\n", "connect to db\nstill waiting for db (5s)\n", true},
		{"counted waiting", numberedLines("still waiting for the lock %d", 2), numberedLines("still waiting for the lock %d", 90), true},
		{"counted retries", numberedLines("refused, retrying (attempt %d)", 2), numberedLines("refused, retrying (attempt %d)", 9), true},
		{"counted failures", numberedLines("attempt %d: connection refused", 4), numberedLines("attempt %d: connection refused", 9), true},
		{"waiting with dots", "waiting for db..", "waiting for db.......", true},
		{"a loop cut at another point", "get\nput\nget\nput\n", "get\nput\nget\n", true},
		{"another way to the same place", "cold cache\n" + steps, "warm cache\nskipped\n" + steps, true},
		{"the shell's word on the end", "serving\nTerminated\n", "serving\n", true},
		{"noise", "10:00:01 pid 7 listening\n", "11:30:02 pid 91 listening\n", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			a := Analyze(Timeout, "timed out after 1s", strings.NewReader(tt.a))
			b := Analyze(Timeout, "timed out after 1s", strings.NewReader(tt.b))
			if same := a.Fingerprint == b.Fingerprint; same != tt.same {
				t.Errorf("same = %v, want %v:\n%q\n%q", same, tt.same, a.Compared, b.Compared)
			}
		})
	}
}

func TestErrorHasTheLinesThatMatter(t *testing.T) {
	before, after := numberedLines("--- PASS: TestError%d (0.01s)", 500), numberedLines("removed volume %d", 500)
	tests := []struct {
		name, output string
		want         []string
	}{
		{"a test and its values", "--- FAIL: TestNet\n    p_test.go:7: Net() = 23, want 20\n", []string{"TestNet", "= 23"}},
		{"a diagnostic with no alarming word", "cart.go:5:2: x declared twice\n", []string{"x declared twice"}},
		{"what explains an error", "A.java:4: error: cannot find symbol\n  f(3);\n  ^\n  symbol: method load\n", []string{"method load"}},
		{"an error among warnings", numberedLines("a.c:1:1: warning: unused v%d", 99) + "a.c:9:1: error: no x\n" + numberedLines("b.c:1:1: warning: unused v%d", 99), []string{"no x"}},
		{"an exception below its frames", "Traceback:\n" + numberedLines(`  File "a.py", line 1, in f%d`, 50) + "KeyError: 'sku'\n", []string{"KeyError: 'sku'"}},
		{"the first and last of many", numberedLines("error: no table t%d.", 400), []string{"t0.", "t399."}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := analyze(before + tt.output + after)
			for _, want := range append(tt.want, "exit status 1\n") {
				if !strings.Contains(f.Error, want) {
					t.Errorf("the error lacks %q:\n%s", want, f.Error)
				}
			}
			if strings.Contains(f.Error, "PASS") || len(f.Error) > maxExcerpt+len("exit status 1\n") {
				t.Errorf("the error holds too much:\n%s", f.Error)
			}
			if !strings.HasSuffix(after, f.Output+"\n") {
				t.Errorf("the output is not the end:\n%s", f.Output)
			}
		})
	}
}

func TestExceptionsAndFailedTestsComeFirst(t *testing.T) {
	noise := numberedLines(`test_%d (a.T) ... skipped "the database cannot fail over"`, 40) + numberedLines("    assert rows[%d] == expected", 40)
	got := analyze(noise + "FAIL: test_sum (a.T)\n" + noise + "KeyError: 'sku'\nKeyError: 'sku'\nshop.errors.NoStock: 3\n" +
		numberedLines("error: cannot clean up %d", 40) + "test_z (a.T) ... skipped 'slow'\n").Error
	if want := "exit status 1\nFAIL: test_sum (a.T)\n…\nKeyError: 'sku'\n…\nshop.errors.NoStock: 3\n"; !strings.HasPrefix(got, want) || strings.Contains(got, "skipped") {
		t.Errorf("the error is:\n%s", got)
	}
}

func TestCompared(t *testing.T) {
	got := analyze("10:00:01 start\n--- PASS: TestA (1s)\n/tmp/x1/a.go:3:1: no x\n/tmp/x1/a.go:9:1: no x\n").Compared
	if want := []string{"exit status 1", "a.go:_: no x (2 times)", "_ start"}; !slices.Equal(got, want) {
		t.Errorf("compared %q, want %q", got, want)
	}

	got = analyze(numberedLines("row %d", 1000) + "error: no x\n").Compared
	if want := fmt.Sprintf("… and %d more", 1001-(len(got)-2)); got[1] != "error: no x" || got[len(got)-1] != want {
		t.Errorf("compared %q, want the error first and %q last", got, want)
	}
}

func TestMeaningCountsAnywhereInALongOutput(t *testing.T) {
	for name, filler := range map[string]string{
		"repeated lines":         strings.Repeat("copied\n", 5000),
		"distinct lines":         numberedLines("row %d", maxDistinct+10),
		"other errors":           numberedLines("error: no table t%d", 5000),
		"one line":               strings.Repeat("word ", 50_000),
		"one line with no space": strings.Repeat("é", 100_000),
	} {
		t.Run(name, func(t *testing.T) {
			a, b := analyze(filler+" missing foo "+filler), analyze(filler+" missing bar "+filler)
			if a.Fingerprint == b.Fingerprint {
				t.Error("the fingerprints are the same")
			}
			texts := a.Error + a.Output + strings.Join(a.Compared, "\n")
			if len(texts) > 20_000 || !utf8.ValidString(texts) {
				t.Errorf("the failure holds %d bytes, valid: %v", len(texts), utf8.ValidString(texts))
			}
		})
	}
}

func TestOrderDoesNotMatterBeyondTheDistinctLines(t *testing.T) {
	rows := numberedLines("row %d", maxDistinct+10)
	if analyze("a\na\n"+rows).Fingerprint != analyze(rows+"a\na\n").Fingerprint {
		t.Error("the fingerprints differ")
	}
}

// heapAtEnd is an empty reader that notes how much memory is live.
type heapAtEnd struct{ bytes int64 }

func (h *heapAtEnd) Read([]byte) (int, error) {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	h.bytes = int64(stats.HeapAlloc)
	return 0, io.EOF
}

func TestMemoryIsBounded(t *testing.T) {
	output := numberedLines("error: no row %d", 6*maxDistinct)
	var early, late heapAtEnd
	Analyze(Error, "", io.MultiReader(strings.NewReader(output[:len(output)/4]), &early, strings.NewReader(output[len(output)/4:]), &late))
	runtime.KeepAlive(output)
	if grown := late.bytes - early.bytes; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestReadErrorEndsTheOutput(t *testing.T) {
	f := Analyze(Error, "exit status 1", io.MultiReader(strings.NewReader("boom"), iotest.ErrReader(io.ErrClosedPipe)))
	if f.Error != "exit status 1\nboom" {
		t.Errorf("error = %q", f.Error)
	}
}
