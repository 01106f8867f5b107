package escalation

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pair is two failures of a real tool. Whether they are the same is known from how they were made.
type pair struct {
	ID, Why string
	Same    bool
	A, B    recording
}

type recording struct {
	Output string
	Exit   int
}

func (r recording) analyze() Failure {
	return Analyze(Error, fmt.Sprint("exit status ", r.Exit), strings.NewReader(r.Output))
}

func readPairs(t testing.TB, set string) []pair {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", set+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	var pairs []pair
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var p pair
		if err := lines.Decode(&p); err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// TestPairs keeps the scores from falling. A rule that is fitted to the unseen
// set makes it part of the tuning set, and a new one must then be recorded.
func TestPairs(t *testing.T) {
	for _, set := range []struct {
		name                   string
		maxMissed, maxConfused int
	}{
		{"tuning", 69, 2},
		{"unseen", 4, 0},
	} {
		t.Run(set.name, func(t *testing.T) { score(t, readPairs(t, set.name), set.maxMissed, set.maxConfused) })
	}
}

func score(t *testing.T, pairs []pair, maxMissed, maxConfused int) {
	t.Helper()
	var different, missed, confused int
	for _, p := range pairs {
		if !p.Same {
			different++
		}
		switch same := p.A.analyze().Fingerprint == p.B.analyze().Fingerprint; {
		case same == p.Same:
			continue
		case same:
			confused++
		default:
			missed++
		}
		t.Logf("wrong: %s (%s)", p.ID, p.Why)
	}
	t.Logf("%d of %d pairs right; %d of %d different pairs called the same", len(pairs)-missed-confused, len(pairs), confused, different)
	if missed > maxMissed || confused > maxConfused || different == 0 {
		t.Errorf("want at most %d repeats missed and %d different pairs called the same", maxMissed, maxConfused)
	}
}

func BenchmarkAnalyze(b *testing.B) {
	var recorded strings.Builder
	for _, p := range readPairs(b, "tuning") {
		recorded.WriteString(p.B.Output)
	}
	for _, bench := range []struct{ name, output string }{
		{"recordings", recorded.String()},
		{"log", numberedLines("2026-01-02T03:04:05.678Z INFO request %d served from /srv/cache/items in 12.5ms", 20_000)},
		{"punctuation", strings.Repeat("{1,[2:(3", 1<<17)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.SetBytes(int64(len(bench.output)))
			for b.Loop() {
				analyze(bench.output)
			}
		})
	}
}
