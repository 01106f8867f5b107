package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// An archive is a journal as JSON lines: a head, each event in its stored form,
// and a seal that counts the events and hashes every line above it.

const (
	archiveKind = "ralph-factory export"
	// framing versions that layout, apart from the format of the events in it.
	framing = 1
	// maxLine is far above the largest event, which holds a workflow.
	maxLine = 256 << 20
)

type archiveHead struct {
	Kind    string `json:"kind"`
	Version int    `json:"v"`
	Framing int    `json:"framing"`
	Root    string `json:"root"`
}

type archiveSeal struct {
	Events uint64 `json:"events"`
	SHA256 string `json:"sha256"`
}

// Archiver writes an archive.
type Archiver struct {
	out    *bufio.Writer
	sum    hash.Hash
	lines  *json.Encoder
	events uint64
}

// NewArchiver begins the archive of the project with that root, given as in [beads.Definition].
func NewArchiver(w io.Writer, root string) (*Archiver, error) {
	a := &Archiver{out: bufio.NewWriter(w), sum: sha256.New()}
	a.lines = json.NewEncoder(io.MultiWriter(a.out, a.sum))
	return a, a.lines.Encode(archiveHead{archiveKind, formatVersion, framing, root})
}

// Add writes the next events, and refuses a gap.
func (a *Archiver) Add(events []beads.Event) error {
	for _, e := range events {
		if e.Seq != a.events+1 {
			return fmt.Errorf("%w: event %d follows event %d", ErrDamaged, e.Seq, a.events)
		}
		if err := a.lines.Encode(e); err != nil {
			return err
		}
		a.events++
	}
	return nil
}

// Seal ends the archive, which must by now hold at least that many events.
func (a *Archiver) Seal(least uint64) error {
	if a.events < least {
		return lost(a.events, least)
	}
	if err := a.lines.Encode(archiveSeal{a.events, fmt.Sprintf("%x", a.sum.Sum(nil))}); err != nil {
		return err
	}
	return a.out.Flush()
}

// Archive is a whole archive that has been read.
type Archive struct {
	Root   string
	Events []beads.Event
}

// ReadArchive refuses all but a whole, unchanged archive. A byte-order mark,
// CRLF and blank lines, which a shell's redirection may add, are no change.
func ReadArchive(r io.Reader) (Archive, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	reader := archiveReader{sum: sha256.New()}
	for n := 1; lines.Scan(); n++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := reader.take(line); err != nil {
				return Archive{}, fmt.Errorf("line %d: %w", n, err)
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return Archive{}, lines.Err()
	case !reader.begun:
		return Archive{}, errors.New("it is empty")
	case !reader.sealed:
		return Archive{}, fmt.Errorf("it is cut short after event %d: the last line, with the checksum, is missing", len(reader.Events))
	}
	return reader.Archive, nil
}

type archiveReader struct {
	Archive
	sum           hash.Hash
	begun, sealed bool
}

func (r *archiveReader) take(line []byte) error {
	defer fmt.Fprintf(r.sum, "%s\n", line)
	if !r.begun {
		return r.begin(line)
	}
	var entry struct {
		beads.Event
		archiveSeal
	}
	switch err := protocol.Decode(line, &entry); {
	case r.sealed:
		return errors.New("there is more after the line with the checksum")
	case errors.Is(err, protocol.ErrUnknownKey):
		return newerKey(err)
	case err != nil:
		return fmt.Errorf("it is cut short or damaged: %w", err)
	case entry.SHA256 == "":
		r.Events = append(r.Events, entry.Event)
	case entry.Events != uint64(len(r.Events)):
		return fmt.Errorf("%d events were exported, and %d are here", entry.Events, len(r.Events))
	case entry.SHA256 != fmt.Sprintf("%x", r.sum.Sum(nil)):
		return errors.New("the checksum does not match: a line above has been changed")
	default:
		r.sealed = true
	}
	return nil
}

func (r *archiveReader) begin(line []byte) error {
	var h archiveHead
	err := protocol.Decode(line, &h) // A later release's head may have another shape, but it has a kind and a version.
	switch {
	case h.Kind != archiveKind:
		return errors.New("this was not written by factory export")
	case h.Version > formatVersion:
		return newerFormat(h.Version, formatVersion)
	case h.Framing > framing:
		return newerFormat(h.Framing, framing)
	case errors.Is(err, protocol.ErrUnknownKey):
		return newerKey(err)
	}
	r.Root, r.begun = h.Root, true
	return nil
}
