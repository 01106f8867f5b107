package detect

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// folder is a project's files, or those of one of its parts.
type folder struct {
	// root is the folder's own path, and dir is that path from the project's root.
	root, dir string
	files     []string // From root.
	installed func(program string) bool
	notes     *[]string
}

// sub returns a folder below f.
func (f folder) sub(dir string) folder {
	if dir == "." {
		return f
	}
	inner := f
	inner.root, inner.dir, inner.files = filepath.Join(f.root, dir), filepath.Join(f.dir, dir), nil
	for _, file := range f.files {
		if rest, within := strings.CutPrefix(file, dir+"/"); within {
			inner.files = append(inner.files, rest)
		}
	}
	return inner
}

// note adds a sentence to the project's notes, once.
func (f folder) note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if f.dir != "." {
		note = "In " + f.dir + ", " + note
	}
	if !slices.Contains(*f.notes, note) {
		*f.notes = append(*f.notes, note)
	}
}

// has reports whether the folder contains any of the names, which may be patterns.
func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if strings.Contains(name, "*") {
			return len(f.matches(name)) > 0
		}
		_, err := os.Stat(filepath.Join(f.root, name))
		return err == nil
	})
}

// matches returns the files that fit a pattern.
func (f folder) matches(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(file string) bool { return !doublestar.MatchUnvalidated(pattern, file) })
}

// within returns a command that runs another in the folder, or "" for "".
func (f folder) within(command string) string {
	if command == "" || f.dir == "." {
		return command
	}
	dir := f.dir
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	return "(cd " + text.ShellWord(dir) + " && " + command + ")"
}

// read returns the text of the named files, leaving out any that do not exist.
func (f folder) read(names ...string) string {
	const maxSize = 4 << 20
	var all strings.Builder
	for _, name := range names {
		path := filepath.Join(f.root, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize {
			content, _ := os.ReadFile(path)
			content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
			all.Write(append(content, '\n'))
		}
	}
	return all.String()
}

func (f folder) sources(extensions ...string) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(name string) bool { return !slices.Contains(extensions, filepath.Ext(name)) })
}
