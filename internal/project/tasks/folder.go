package tasks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	r := newReader()
	r.folder(string(s))
	r.awaitSubtasks()
	if r.foundNothing() {
		return nil, fmt.Errorf(`%s: no task found; expected .md files with a heading such as "# T-001: title" and "- **Status**: TODO", or with a status in their front matter`, s)
	}
	return r.list()
}

// homes remembers which file each task of a folder was last seen in. Its lock is
// held while a folder's task is marked, so that tasks which end together share one reading of the folder.
var homes = struct {
	sync.Mutex
	files map[home]string
}{files: map[home]string{}}

type home struct{ folder, id string }

func (s folderSource) SetDone(_ context.Context, id, title string, done bool) error {
	homes.Lock()
	defer homes.Unlock()
	key := home{string(s), fold(id)}
	setDone := func(file string) error {
		return untilUnchanged(func() error { return setDoneInFile(file, (*reader).taskFile, id, title, done) })
	}
	if file, known := homes.files[key]; known && setDone(file) == nil {
		return nil
	}
	delete(homes.files, key)
	r := newReader()
	r.folder(string(s))
	seen := map[string]*entry{}
	for _, e := range r.entries {
		first := seen[fold(e.ID)]
		switch {
		case first == nil:
			seen[fold(e.ID)] = e
			homes.files[home{string(s), fold(e.ID)}] = e.File
		case fold(e.ID) == key.id:
			delete(homes.files, key)
			return fmt.Errorf("%s:%d: duplicate task id %q; the first is at %s:%d", e.File, e.Line, id, first.File, first.Line)
		}
	}
	if e := seen[key.id]; e != nil {
		return setDone(e.File)
	}
	return cmp.Or(r.err(), fmt.Errorf("%s %w", s, errNoSuchTask))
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
	has := func(name string) bool {
		return slices.ContainsFunc(files, func(f os.DirEntry) bool { return f.Name() == name })
	}
	isBacklog := has("tasks") && (has("config.yml") || strings.TrimPrefix(filepath.Base(dir), ".") == "backlog" && (has("drafts") || has("decisions") || has("archive")))
	for _, f := range files {
		path := filepath.Join(dir, f.Name())
		switch {
		case strings.HasPrefix(f.Name(), ".") || aboutTasks.MatchString(f.Name()):
		case isBacklog && !slices.Contains([]string{"tasks", "completed"}, f.Name()):
			if f.IsDir() {
				r.leftOut = append(r.leftOut, Omission{File: path, Line: 1, Text: f.Name() + "/", Why: "Backlog.md keeps no tasks to do there"})
			}
		case f.IsDir():
			r.folder(path)
		case isTaskFileName(f.Name()):
			if d, err := readDocument(path); err != nil {
				r.problems = append(r.problems, err)
			} else {
				r.taskFile(d)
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
