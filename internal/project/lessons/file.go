package lessons

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
)

// file is a rules file, with what it takes to write it back as it was.
type file struct {
	// name is from the project's root, and path is where its links lead.
	name, path string
	mode       fs.FileMode
	mark       string
	encoding   encoding.Encoding
	document
}

var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": encoding.Nop,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// read treats a file that does not exist as empty.
func (b Book) read(name string) (*file, error) {
	f := &file{name: name, path: b.Project.Path(name), mode: 0o644, encoding: encoding.Nop}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > prompt.MaxFile:
		return nil, fmt.Errorf("%s: it must be a file of at most %d KiB", name, prompt.MaxFile>>10)
	}
	f.path, err = filepath.EvalSymlinks(f.path)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	for mark, enc := range byteOrderMarks {
		if bytes.HasPrefix(data, []byte(mark)) {
			f.mark, f.encoding = mark, enc
		}
	}
	content, err := f.encoding.NewDecoder().Bytes(data[len(f.mark):])
	f.mode, f.document = info.Mode().Perm(), parse(string(content))
	if err != nil || !bytes.Equal(f.bytes(), data) {
		return nil, fmt.Errorf("%s: it is not the UTF-16 that its first bytes announce", name)
	}
	return f, nil
}

func (f *file) bytes() []byte {
	content, _ := f.encoding.NewEncoder().String(f.String()) // What was decoded, and lessons, are valid text.
	return []byte(f.mark + content)
}

// write replaces the file at once, so that a starting attempt never reads half of it.
func (f *file) write() error {
	data := f.bytes()
	if len(data) > prompt.MaxFile {
		return fmt.Errorf("%s would grow past %d KiB, the most that goes into a prompt; remove some lessons", f.name, prompt.MaxFile>>10)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(f.path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(f.mode), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), f.path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
