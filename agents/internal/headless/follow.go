package headless

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Follower reads the file in which a CLI records a conversation, for what its
// stream leaves out. A file that is missing or unreadable has no lines.
type Follower struct {
	// Each takes every line once.
	Each func(line []byte)

	path   string
	offset int64
	lines  text.Lines
}

// Poll reads what has been added to the first file in dir that matches the pattern.
func (f *Follower) Poll(dir, pattern string) {
	if f.path == "" {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		if len(matches) == 0 {
			return
		}
		f.path, f.lines = filepath.Join(dir, matches[0]), text.Lines{Limit: MaxEvent, Each: f.Each}
	}
	file, err := os.Open(f.path)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := file.Seek(f.offset, io.SeekStart); err == nil {
		n, _ := io.Copy(&f.lines, file)
		f.offset += n
	}
}
