package store

import (
	"os"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestFormatIsRaisedOnlyWithTheJournal(t *testing.T) {
	d := Dir(t.TempDir())
	testkit.Write(t, d.path("format"), "1\n")
	if err := d.Create(); err != nil || d.format() != 1 {
		t.Errorf("Create left the format %d: %v", d.format(), err)
	}
	if err := d.ReplaceJournal(func(Dir) error { return os.ErrInvalid }); err == nil || d.format() != 1 {
		t.Errorf("a replacement that failed left the format %d: %v", d.format(), err)
	}
	if err := d.ReplaceJournal(func(Dir) error { return nil }); err != nil || d.format() != Format {
		t.Errorf("a new journal left the format %d: %v", d.format(), err)
	}
}
