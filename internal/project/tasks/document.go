package tasks

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 64 << 20

// document is a file, both as it is stored and as text.
type document struct {
	path string
	raw  []byte
	// text is UTF-8 without a byte order mark. Each of its characters stands
	// for one character of raw, so that an edit to text can be carried over.
	text     []byte
	newlines []int // Their offsets in text.
}

// edit replaces a document's text[start:end].
type edit struct {
	start, end int
	with       string
}

func readDocument(path string) (*document, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s: larger than %d MiB", path, maxFileSize>>20)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &document{path: path, raw: raw}
	d.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// Text pasted from a page has no-break spaces, which would hide a bullet.
	d.text = bytes.ReplaceAll(d.text, []byte("\u00a0"), []byte(" "))
	for i := 0; i < len(d.text); {
		c, size := utf8.DecodeRune(d.text[i:])
		switch {
		case c == 0 || c == utf8.RuneError && size == 1:
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", path, d.line(i))
		case c == '\n' || c == '\r' && !bytes.HasPrefix(d.text[i:], []byte("\r\n")):
			d.text[i] = '\n'
			d.newlines = append(d.newlines, i)
		}
		i += size
	}
	return d, nil
}

// extension returns the extension of the file's name, in lower case.
func (d *document) extension() string { return strings.ToLower(filepath.Ext(d.path)) }

// name returns the file's name without its extension.
func (d *document) name() string {
	return strings.TrimSuffix(filepath.Base(d.path), filepath.Ext(d.path))
}

// line returns the number, from 1, of the line that contains offset.
func (d *document) line(offset int) int {
	before, _ := slices.BinarySearch(d.newlines, offset)
	return before + 1
}

// lineAround returns the bounds of the line that contains offset, with its newline.
func (d *document) lineAround(offset int) (start, end int) {
	i := d.line(offset) - 1
	if i > 0 {
		start = d.newlines[i-1] + 1
	}
	if i < len(d.newlines) {
		return start, d.newlines[i] + 1
	}
	return start, len(d.text)
}

// lineStart returns the offset of the line with that number.
func (d *document) lineStart(line int) int {
	if line <= 1 || len(d.newlines) == 0 {
		return 0
	}
	return d.newlines[min(line-1, len(d.newlines))-1] + 1
}

// lineEnd returns what ends the file's lines.
func (d *document) lineEnd() string {
	switch {
	case bytes.Contains(d.text, []byte("\r\n")):
		return "\r\n"
	case len(d.newlines) > 0 && !bytes.Contains(d.raw, []byte("\n")):
		return "\r"
	default:
		return "\n"
	}
}

// stored returns an edit to the text as an edit to the stored bytes, in the file's own encoding.
func (d *document) stored(e edit) edit {
	var order binary.AppendByteOrder
	switch body := bytes.TrimPrefix(d.raw, []byte("\uFEFF")); {
	case bytes.HasPrefix(d.raw, []byte{0xFF, 0xFE}):
		order = binary.LittleEndian
	case bytes.HasPrefix(d.raw, []byte{0xFE, 0xFF}):
		order = binary.BigEndian
	case len(body) == len(d.text): // No character has changed its width.
		mark := len(d.raw) - len(body)
		return edit{mark + e.start, mark + e.end, e.with}
	default:
		stored := func(offset int) int {
			rest := body
			for range utf8.RuneCount(d.text[:offset]) {
				_, size := utf8.DecodeRune(rest)
				rest = rest[size:]
			}
			return len(d.raw) - len(rest)
		}
		return edit{stored(e.start), stored(e.end), e.with}
	}
	encode := func(s string) (out []byte) {
		for _, unit := range utf16.Encode([]rune(s)) {
			out = order.AppendUint16(out, unit)
		}
		return out
	}
	stored := func(offset int) int { return len(encode("\uFEFF" + string(d.text[:offset]))) }
	return edit{stored(e.start), stored(e.end), string(encode(e.with))}
}

// tidy returns s with Unix line ends, and without the space around it.
func tidy(s string) string {
	return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n"))
}

// oneLine returns s with each run of white space made one space.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}
