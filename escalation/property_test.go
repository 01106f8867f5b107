package escalation

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// reports are ways to say that a test failed. NAME is the test, and each other
// word in angle brackets is a kind of noise.
var reports = []string{
	"--- FAIL: NAME (<duration>)\n    a_test.go:<line>: got 3, want 5",
	"FAILED <dir>/test_a.py::NAME - assert <Cart at <address>> is None",
	"test NAME ... FAILED\nthread 'main' (<pid>) panicked at src/lib.rs:<line>:<line>:",
	"  ✕ NAME (<duration>)\n      at run (<dir>/a.test.js:<line>:<line>)",
	"not ok <line> - NAME\n  duration_ms: <line>.5",
	"  <line>) NAME\n     # <dir>/a_spec.rb:<line>",
	"[  FAILED  ] Suite.NAME (<duration>)",
}

var asides = []string{
	"<time> listening on 127.0.0.1:<port>",
	"<time> ERROR request <uuid> refused after <duration>",
	"worker started, pid=<pid>",
	"Randomized with seed <pid>",
	"wrote <dir>/out.json",
	`{"time":"<time>","trace_id":"<hex>","msg":"closed"}`,
}

var noises = map[string]*rapid.Generator[string]{
	"<line>":    rapid.StringMatching(`[1-9][0-9]{0,3}`),
	"<pid>":     rapid.StringMatching(`[1-9][0-9]{0,6}`),
	"<port>":    rapid.Map(rapid.IntRange(32768, 50000), func(n int) string { return fmt.Sprint(n) }),
	"<address>": rapid.StringMatching(`0x[0-9a-f]{12}`),
	"<hex>":     rapid.StringMatching(`[0-9a-f]{16}`),
	"<uuid>":    rapid.StringMatching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`),
	"<dir>":     rapid.StringMatching(`(/tmp|/var/folders/zz/[a-z0-9]{8}/T)/(tmp\.[A-Za-z0-9]{10}|ci-[0-9]{4})(/repo|/src/app)?`),
	"<duration>": rapid.Map(rapid.Int64Range(1, int64(2*time.Hour)), func(n int64) string {
		return time.Duration(n).String()
	}),
	"<time>": rapid.Custom(func(t *rapid.T) string {
		layouts := []string{time.RFC3339, time.RFC3339Nano, time.DateTime, time.UnixDate, time.RFC1123Z, time.StampMilli, time.TimeOnly}
		at := time.Unix(0, rapid.Int64Range(1.6e18, 2e18).Draw(t, "time"))
		return at.UTC().Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
	}),
}

var noiseSlot = regexp.MustCompile(`<[a-z]+>`)

// testNames are identifiers, some of which look like noise or like words that the rules go by.
var testNames = rapid.OneOf(
	rapid.StringMatching(`(Test|test_)[A-Za-z0-9_]{1,20}(/[a-z0-9_]{1,12})?`),
	rapid.StringMatching(`[a-z]{1,8}_([0-9a-f]{8}|[0-9]{1,10}|[0-9]ms)`),
	rapid.SampledFrom([]string{"waiting", "ok", "compiling", "seed", "pid", "info", "expected", "tests", "total"}),
)

// drawScript returns the parts of an output in which the named tests fail.
func drawScript(t *rapid.T, names []string) []string {
	script := rapid.SliceOfN(rapid.SampledFrom(asides), 0, 5).Draw(t, "asides")
	report := rapid.SampledFrom(reports).Draw(t, "report")
	for _, name := range names {
		script = append(script, strings.Replace(report, "NAME", name, 1))
	}
	return script
}

// perform prints a script in some order, with fresh noise, colour and progress.
func perform(t *rapid.T, script []string) string {
	var out strings.Builder
	for _, part := range rapid.Permutation(script).Draw(t, "order") {
		part = noiseSlot.ReplaceAllStringFunc(part, func(slot string) string { return noises[slot].Draw(t, slot) })
		dress := []string{"%s\n", "%s\r\n\n", "\x1b[1;31m%s\x1b[0m\n", "12%%\r\x1b[K%s\n", "[####    ] 48%% 3.1 MB/s\n%s\n"}
		fmt.Fprintf(&out, rapid.SampledFrom(dress).Draw(t, "dress"), part)
	}
	return out.String()
}

func TestNoiseNeverChangesAFingerprint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := drawScript(t, rapid.SliceOfN(testNames, 1, 4).Draw(t, "names"))
		if a, b := analyze(perform(t, script)), analyze(perform(t, script)); a.Fingerprint != b.Fingerprint {
			t.Fatalf("the fingerprints differ:\n%q\n%q", a.Compared, b.Compared)
		}
	})
}

func TestAnotherFailingTestAlwaysChangesAFingerprint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(testNames, 2, 5, rapid.ID).Draw(t, "names")
		script := drawScript(t, names) // its last two parts differ only in the name
		shared, last := script[:len(script)-2], script[len(script)-2:]
		a := analyze(perform(t, append([]string{last[0]}, shared...)))
		b := analyze(perform(t, append([]string{last[1]}, shared...)))
		if a.Fingerprint == b.Fingerprint {
			t.Fatalf("the fingerprints are the same:\n%q", a.Compared)
		}
	})
}

func FuzzAnalyze(f *testing.F) {
	for _, seed := range append(reports, "\xff\x1b[\r/tmp/1/2 waiting 3/", "> 1 |\n ^\n{a,}} missing: ,") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, kind := range []Type{Error, Timeout} {
			got := Analyze(kind, "", strings.NewReader(output))
			if texts := got.Error + got.Output + strings.Join(got.Compared, ""); !utf8.ValidString(texts) {
				t.Errorf("not UTF-8: %q", texts)
			}
		}
	})
}
