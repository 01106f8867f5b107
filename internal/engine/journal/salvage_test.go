package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestSalvageKeepsWhatNoGapCanHaveTouched(t *testing.T) {
	start := func(seq uint64, id string, after ...string) beads.Event {
		return beads.Event{Seq: seq, Type: beads.PipelineStarted, Pipeline: id, Definition: &beads.Definition{Workflow: &workflows.Workflow{}, After: after}}
	}
	end := func(seq uint64, id string) beads.Event {
		return beads.Event{Seq: seq, Type: beads.PipelineCompleted, Pipeline: id}
	}
	f := newFixture(t)
	err := f.writer(0).Commit(t.Context(), []beads.Event{
		start(1, "before"), end(2, "before"), start(3, "across"), // Event 4 started "lost".
		end(5, "across"), end(6, "lost"), start(7, "dependant", "lost"), start(8, "behind"), end(9, "behind"),
	})
	if err != nil {
		t.Fatal(err)
	}
	r, err := f.files.Salvage(f.mark)
	if err != nil {
		t.Fatal(err)
	}
	var kept []string
	for _, p := range r.State.Pipelines {
		kept = append(kept, p.ID+" "+string(p.Outcome))
	}
	if !slices.Equal(kept, []string{"before completed", "across ", "behind completed"}) || !slices.Equal(r.Gaps, [][2]uint64{{4, 4}}) ||
		len(r.Dropped) != 3 || len(r.SetBack) != 1 || !r.SetBack["across"] {
		t.Errorf("kept %q, with the gaps %v, %v dropped and %v set back", kept, r.Gaps, r.Dropped, r.SetBack)
	}
}

func TestSalvagePassesOverAnUnreadableRecordButNotALaterOne(t *testing.T) {
	f := newFixture(t)
	f.writer(0)
	f.publish(&nats.Msg{Subject: subjects.Journal(), Data: []byte("{")})
	if r, err := f.files.Salvage(f.mark); err != nil || r.Whole() {
		t.Errorf("got %+v and %v", r, err)
	}
	f.publish(&nats.Msg{Subject: subjects.Journal(), Data: []byte(`{"v": 99}`)})
	if _, err := f.files.Salvage(f.mark); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestAnyFlippedBitCostsOneRecord(t *testing.T) {
	f := newFixture(t)
	w := f.writer(0)
	for seq, id := range []string{"a", "b", "c"} {
		start := beads.Event{Seq: uint64(seq + 1), Type: beads.PipelineStarted, Pipeline: id, Definition: &beads.Definition{Workflow: &workflows.Workflow{}}}
		if err := w.Commit(t.Context(), []beads.Event{start}); err != nil {
			t.Fatal(err)
		}
	}
	block := testkit.Read(filepath.Join(f.files.dir(), "1.blk"))
	files := Files{t.TempDir(), subjects}
	// The three are of one size, and the second is damaged. A torn last one is no damage.
	check := func(content []byte, damaged bool, gap uint64) {
		testkit.Write(t, filepath.Join(files.dir(), "1.blk"), string(content))
		r, err := files.Salvage(f.mark)
		if err != nil || len(r.Events) != 2 || !slices.Equal(r.Gaps, [][2]uint64{{gap, gap}}) || errors.Is(files.Inspect(), ErrDamaged) != damaged {
			t.Fatalf("%q: got %+v, %v and %v", content, r, err, files.Inspect())
		}
	}
	size := len(block) / 3
	for i := range size {
		flipped := []byte(block)
		flipped[size+i] ^= 1 << (i % 8)
		check(flipped, true, 2)
		check([]byte(block[:2*size+i]), false, 3)
	}
}

func TestDamageAtTheEndOfAnEarlierBlockIsNoTornTail(t *testing.T) {
	f := newFixture(t)
	if err := f.commit(f.writer(0), strings.Repeat("x", 10<<20)); err != nil {
		t.Fatal(err)
	}
	files := Files{t.TempDir(), subjects}
	if err := os.CopyFS(files.dir(), os.DirFS(f.files.dir())); err != nil {
		t.Fatal(err)
	}
	if blocks, _ := files.blocks(); len(blocks) < 2 || files.Inspect() != nil {
		t.Fatalf("the blocks %v gave %v", blocks, files.Inspect())
	}
	first := filepath.Join(files.dir(), "1.blk")
	block := []byte(testkit.Read(first))
	block[len(block)-1] ^= 1
	testkit.Write(t, first, string(block))
	if err := files.Inspect(); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
