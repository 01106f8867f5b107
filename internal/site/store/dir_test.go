package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func created(t *testing.T) store.Dir {
	dir := store.Dir(filepath.Join(t.TempDir(), "state"))
	must(t, dir.Create())
	return dir
}

func TestCheckRefusesWhatIsNotItsOwn(t *testing.T) {
	dir := created(t)
	must(t, dir.Check())
	testkit.Write(t, filepath.Join(string(dir), "format"), "999\n")
	if err := dir.Check(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format gave %v", err)
	}
	other := t.TempDir()
	testkit.Write(t, filepath.Join(other, ".gitkeep"), "")
	must(t, store.Dir(other).Check())
	testkit.Write(t, filepath.Join(other, "thesis.tex"), "")
	if err := store.Dir(other).Check(); !errors.Is(err, store.ErrForeign) {
		t.Errorf("a user's folder gave %v", err)
	}
}

func TestLocateGivesOneNameBeforeAndAfterCreation(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(t.TempDir(), link))
	before, err := store.Locate(filepath.Join(link, "a", "state"))
	must(t, err)
	must(t, before.Create())
	after, err := store.Locate(filepath.Join(link, "a", "state"))
	if err != nil || before != after || strings.HasPrefix(string(after), link) {
		t.Errorf("%s became %s, %v", before, after, err)
	}
}

func TestARootMovesOnlyWithAStoreInsideIt(t *testing.T) {
	inside, moved := store.Dir("/old/.ralph/state"), store.Dir("/new/.ralph/state")
	for root, want := range map[string]string{"/old": "/new", "/elsewhere": "/elsewhere"} {
		if got := moved.DecodeRoot(inside.EncodeRoot(root)); got != want {
			t.Errorf("%s became %s, want %s", root, got, want)
		}
	}
}

func TestAStepCannotNameALogOutsideItsFolder(t *testing.T) {
	dir := store.Dir("/state")
	if log := dir.Log("p", 1, "../../"+strings.Repeat("x", 300)); filepath.Dir(log) != dir.Logs("p") || len(filepath.Base(log)) > 100 {
		t.Errorf("got %s", log)
	}
}

func TestAWorkerIsAliveUntilItLeaves(t *testing.T) {
	dir := created(t)
	leave, err := dir.Enter("w")
	must(t, err)
	if !dir.Alive("w") || dir.Alive("other") {
		t.Error("only the worker that has entered must be alive")
	}
	must(t, leave())
	if dir.Alive("w") {
		t.Error("it is alive after leaving")
	}
}

func TestTheJournalIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir, full := created(t), errors.New("the disk is full")
	write := func(d store.Dir, content string) {
		testkit.Write(t, filepath.Join(d.Streams(), "block"), content)
		testkit.Write(t, d.Mark(), content)
	}
	write(dir, "old")
	for _, c := range []struct {
		failure error
		want    string
	}{{full, "old old"}, {nil, "new new"}} {
		err := dir.ReplaceJournal(func(draft store.Dir) error {
			write(draft, "new")
			return c.failure
		})
		if got := testkit.Read(filepath.Join(dir.Streams(), "block")) + " " + testkit.Read(dir.Mark()); got != c.want || !errors.Is(err, c.failure) {
			t.Errorf("got %q and %v, want %q", got, err, c.want)
		}
	}
}
