package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

const firstEvent = `{"seq":1,"type":"pipeline.started","pipeline":"p","definition":{"workflow":{"steps":[{"id":"a"}]}}}`

// laterEvents are second events that only a later release could have written, in this release's format.
var laterEvents = map[string]string{
	"a key of an event":     `{"seq":2,"type":"pipeline.paused","pipeline":"p","until":1}`,
	"a key of a definition": `{"seq":2,"type":"pipeline.reloaded","pipeline":"p","definition":{"audit":1,"workflow":{}}}`,
	"a key of a step":       `{"seq":2,"type":"pipeline.reloaded","pipeline":"p","definition":{"workflow":{"steps":[{"id":"a","audit":1}]}}}`,
	"a type":                `{"seq":2,"type":"step.audited","pipeline":"p","step":"a"}`,
	"a type of no pipeline": `{"seq":2,"type":"factory.audited"}`,
	"a mode":                `{"seq":2,"type":"attempt.started","pipeline":"p","step":"a","mode":"audit"}`,
}

func saysUpgrade(err error) bool {
	return err != nil && strings.Contains(err.Error(), "upgrade") && !strings.Contains(err.Error(), "damaged") && !strings.Contains(err.Error(), "repair")
}

func TestLaterEventsAreNoDamage(t *testing.T) {
	for name, event := range laterEvents {
		record := fmt.Appendf(nil, `{"v":%d,"events":[%s,%s]}`, formatVersion, firstEvent, event)
		events, err := decode(record)
		if err == nil {
			err = FoldInto(new(fold.State))(events)
		}
		if !errors.Is(err, ErrNewer) || !saysUpgrade(err) {
			t.Errorf("%s, replayed: %v", name, err)
		}
		if err := new(Remains).keepRecord(record); !errors.Is(err, ErrNewer) || !saysUpgrade(err) {
			t.Errorf("%s, salvaged: %v", name, err)
		}
	}
}

func TestLaterEventsAreNotImported(t *testing.T) {
	for name, event := range laterEvents {
		lines := fmt.Sprintf("{\"kind\":%q,\"v\":%d}\n%s\n%s\n", archiveKind, formatVersion, firstEvent, event)
		archive, err := ReadArchive(strings.NewReader(fmt.Sprintf(`%s{"events":2,"sha256":"%x"}`, lines, sha256.Sum256([]byte(lines)))))
		if err == nil {
			err = FoldInto(new(fold.State))(archive.Events)
		}
		if !saysUpgrade(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The first release refuses a record or an export whose "v" is above 1.
func TestFirstReleaseWouldRefuseWhatIsWritten(t *testing.T) {
	record, _ := encode(nil)
	var export bytes.Buffer
	archiver, _ := NewArchiver(&export, "")
	if err := archiver.Seal(0); err != nil {
		t.Fatal(err)
	}
	head, _, _ := bytes.Cut(export.Bytes(), []byte("\n"))
	for _, data := range [][]byte{record, head} {
		var read struct{ V int }
		if err := json.Unmarshal(data, &read); err != nil || read.V != 2 {
			t.Errorf("%s: %v", data, err)
		}
	}
}

func TestFolderIsRaisedByTheFirstCommit(t *testing.T) {
	f := newFixture(t)
	file := filepath.Join(filepath.Dir(string(f.mark)), "format")
	testkit.Write(t, file, "1\n")
	w := f.writer(0)
	if format := testkit.Read(file); format != "1\n" {
		t.Errorf("opening made the format %q", format)
	}
	if err := f.commit(w, "a"); err != nil {
		t.Fatal(err)
	}
	if format := testkit.Read(file); format != "2\n" {
		t.Errorf("after a commit the format is %q", format)
	}
}
