package tasks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// aboutTasks matches the files of a folder that describe its tasks, and are not tasks themselves.
	aboutTasks = regexp.MustCompile(`(?i)^(readme|index|(.*[-_.])?template)\.\w+$`)
	digits     = regexp.MustCompile(`\d+`)
)

// folderSource is the path of a folder of Markdown tasks.
type folderSource string

func openFolder(name string) (Source, bool) {
	info, err := os.Stat(name)
	return folderSource(name), err == nil && info.IsDir()
}

func (s folderSource) Load(context.Context) (*List, error) {
	var r reader
	r.folder(string(s))
	if r.foundNothing() {
		return nil, fmt.Errorf(`%s: no task found; expected .md files with a heading such as "# T-001: title" and "- **Status**: TODO"`, s)
	}
	return r.list()
}

func (s folderSource) SetDone(_ context.Context, id, title string, done bool) error {
	return untilUnchanged(func() error {
		var r reader
		r.folder(string(s))
		e, err := r.only(string(s), id)
		if err != nil {
			return err
		}
		return setDoneInFile(e.File, func(r *reader, d *document) { r.taskFile(parseMarkdown(d)) }, id, title, done)
	})
}

// folder reads the Markdown files in dir and below it, T-2 before T-10.
func (r *reader) folder(dir string) {
	files, err := os.ReadDir(dir)
	if err != nil {
		r.problems = append(r.problems, err)
	}
	order := func(f os.DirEntry) string {
		return digits.ReplaceAllStringFunc(fold(f.Name()), func(n string) string { return fmt.Sprintf("%020s", n) })
	}
	slices.SortStableFunc(files, func(a, b os.DirEntry) int { return strings.Compare(order(a), order(b)) })
	for _, f := range files {
		path := filepath.Join(dir, f.Name())
		switch {
		case strings.HasPrefix(f.Name(), ".") || aboutTasks.MatchString(f.Name()):
		case f.IsDir():
			r.folder(path)
		case isTaskFileName(f.Name()):
			if d, err := readDocument(path); err != nil {
				r.problems = append(r.problems, err)
			} else {
				r.taskFile(parseMarkdown(d))
			}
		}
	}
}

func isTaskFileName(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return (ext == ".md" || ext == ".markdown") && !aboutTasks.MatchString(name)
}

// Includes reports whether a file is the source, or a file that a folder's tasks
// are read from. It goes by the two paths alone, so neither need exist.
func Includes(source, file string) bool {
	rel, err := filepath.Rel(source, file)
	return err == nil && (rel == "." || !strings.Contains("/"+rel, "/.") && isTaskFileName(filepath.Base(rel)))
}
