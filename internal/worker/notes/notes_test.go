package notes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

func newBook(t *testing.T) Book { return Book{Store: store.Dir(t.TempDir()), Pipeline: "p"} }

// contents is all that the book says of the bead, job or worktree with the number 1.
func contents(b Book) string {
	survey, state := b.Survey(1)
	return fmt.Sprintf("start=%s head=%s baseline=%s swept=%v pr=%v survey=%s,%v",
		b.Start(1), b.Head(1), b.Baseline(1), b.Swept(1), b.Proposing(), survey.Commit, state == SurveyOpen)
}

const (
	blank = "start= head= baseline= swept=false pr=false survey=,false"
	full  = "start=a head=b baseline=c swept=true pr=true survey=e,true"
)

func expect(t *testing.T, b Book, want string) {
	t.Helper()
	if got := contents(b); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNotesOutliveTheLogs(t *testing.T) {
	b := newBook(t)
	expect(t, b, blank)
	err := errors.Join(b.SetStart(1, "a"), b.SetHead(1, "b"), b.SetBaseline(1, "c"), b.SetSwept(1), b.SetProposing(),
		b.OpenSurvey(1, workspace.Survey{Commit: "e"}), os.RemoveAll(b.Store.Logs("p")))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, b, full)
	expect(t, Book{b.Store, "other"}, blank)
}

func TestNotesOfTheFirstReleaseAreReadUntilTheyAreReplaced(t *testing.T) {
	b := newBook(t)
	for name, content := range map[string]string{
		"001.start": "a", "001.head": "b", "001.baseline": "c", "001.swept": "", "000.pr": "d", "001.survey": `{"Commit":"e","Files":{}}`,
	} {
		testkit.Write(t, filepath.Join(string(b.Store), "logs", "p", name), content)
	}
	expect(t, b, full)
	if err := errors.Join(b.SetHead(1, "new"), b.DropBaseline(1), b.CloseSurvey(1)); err != nil {
		t.Fatal(err)
	}
	expect(t, b, "start=a head=new baseline= swept=true pr=true survey=,false")
}

func TestOnlyACheckClosesASurvey(t *testing.T) {
	b := newBook(t)
	for content, want := range map[string]SurveyState{"": NoSurvey, `{"Commit":`: NoSurvey, "{}": SurveyOpen, closed: SurveyClosed} {
		testkit.Write(t, b.Store.Note("p", 1, "survey"), content)
		if _, state := b.Survey(1); state != want {
			t.Errorf("%q has the state %d, want %d", content, state, want)
		}
	}
}

func TestBeganStaysUntilItsNoteIsLost(t *testing.T) {
	b, earlier := newBook(t), time.Now().Add(-time.Hour).Truncate(time.Second)
	_, err := b.Began(1)
	if err := errors.Join(err, os.Chtimes(b.Store.Note("p", 1, "began"), earlier, earlier)); err != nil {
		t.Fatal(err)
	}
	if began, err := b.Began(1); !began.Equal(earlier) {
		t.Errorf("with the note: %v, %v", began, err)
	}
	if err := os.RemoveAll(b.Store.Notes("p")); err != nil {
		t.Fatal(err)
	}
	if began, err := b.Began(1); time.Since(began) > time.Minute {
		t.Errorf("without the note: %v, %v", began, err)
	}
}
