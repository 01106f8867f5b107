package tasks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// jsonStart is how an object or a list of them begins, after any comments.
	jsonStart = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(?:\{\s*(?:["}/]|$)|\[\s*(?:\{|\]\s*$|$))`)
	// aboutTasks are the files of a folder that describe its tasks, and are none.
	aboutTasks = regexp.MustCompile(`(?i)^(readme|index|(.*[-_.])?template)\.\w+$`)
	digits     = regexp.MustCompile(`\d+`)
)

func (r *reader) source(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.folder(path)
		if len(r.entries)+len(r.problems) == 0 {
			r.problems = append(r.problems, fmt.Errorf(
				`%s: no task found; expected .md files with a heading such as "# T-001: title" and "- **Status**: TODO"`, path))
		}
		return
	}
	d, err := readDocument(path)
	if err != nil {
		r.problems = append(r.problems, err)
		return
	}
	r.file(d)
	if len(r.entries)+len(r.problems) == 0 {
		r.failAt(d, 0, `no task found; expected a checklist of "- [ ] title" items, Markdown tasks, a prd.json or bd's JSONL`)
	}
}

// file reads a source that is one file. Its content decides the format, and
// its name only where the content is damaged.
func (r *reader) file(d *document) {
	ext := strings.ToLower(filepath.Ext(d.path))
	switch {
	case len(bytes.TrimSpace(d.text)) == 0:
		r.failAt(d, 0, "no task found: the file is empty")
	case isExport(d), ext == ".jsonl" && d.text[0] != '[' && !bytes.Contains(d.text, []byte(storiesKey)):
		r.export(d)
	case ext == ".json" || jsonStart.Match(d.text):
		r.stories(d)
	default:
		m := parseMarkdown(d)
		r.refuseUnclosed(m)
		if len(m.taskSections()) > 0 {
			r.taskFile(m)
		} else {
			r.checklist(m)
		}
	}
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
		case mayHoldTasks(f.Name()):
			if d, err := readDocument(path); err != nil {
				r.problems = append(r.problems, err)
			} else {
				r.taskFile(parseMarkdown(d))
			}
		}
	}
}

func mayHoldTasks(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return (ext == ".md" || ext == ".markdown") && !aboutTasks.MatchString(name)
}

// Includes reports whether a file is the source, or one that a folder's tasks are read from.
func Includes(source, file string) bool {
	rel, err := filepath.Rel(source, file)
	return err == nil && (rel == "." || !strings.Contains("/"+rel, "/.") && mayHoldTasks(filepath.Base(rel)))
}
