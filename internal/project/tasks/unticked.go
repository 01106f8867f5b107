package tasks

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// namedFile matches the path of a file that could hold a plan.
	namedFile = regexp.MustCompile(`(?i)[\w@./-]+\.(?:md|markdown|json|ya?ml|txt)\b`)
	planName  = regexp.MustCompile(`(?i)plan|todo|task|prd|backlog|checklist`)
	// ticking matches a line that tells its reader to tick things off.
	ticking = regexp.MustCompile(`(?i)\b(?:(?:un)?tick\w*|check\w* (?:\w+ )?off|unchecked|checkbox\w*|next (?:\w+ )?(?:item|task))\b|\[x\]`)
)

// Unticked returns the words of a file's open boxes, or the titles of its open tasks if it is JSON or YAML.
// Legends, placeholders and what is struck out do not count. A file that cannot be read as a list has none.
func Unticked(path string) (open []string) {
	d, err := readDocument(path)
	if err != nil || len(bytes.TrimSpace(d.text)) == 0 {
		return nil
	}
	if isJSON(d) || isYAML(d) {
		r := newReader()
		r.file(d)
		for _, e := range r.tasks() {
			if e.Status == Open {
				open = append(open, e.Title)
			}
		}
		return open
	}
	for _, it := range parseMarkdown(d).items() {
		if it.status() == Open && whyNoItem(it.box, it.title) == "" {
			open = append(open, it.words)
		}
	}
	return open
}

// PlansNamedIn returns the paths, as they are written, of the plans that the file at path speaks of.
// A plan is named like one, or is named in a line about ticking. The paths need not exist.
func PlansNamedIn(path string) (plans []string) {
	d, err := readDocument(path)
	if err != nil {
		return nil
	}
	for line := range strings.Lines(string(d.text)) {
		for _, name := range namedFile.FindAllString(line, -1) {
			if planName.MatchString(filepath.Base(name)) && !aboutTasks.MatchString(filepath.Base(name)) || ticking.MatchString(line) {
				plans = append(plans, name, strings.TrimPrefix(name, "@")) // An @ may be part of the name, or ask an agent to read the file.
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(plans)))
}
