package lessons

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// In a file the lessons are a list under a heading. Each ends in a comment,
// which neither agents nor readers of the rendered page see:
//
//	## Lessons <!-- kept by factory lessons -->
//
//	- Run make generate first. <!-- lesson 2026-01-31T22:00:00.000Z failure 0123456789abcdef -->
const (
	heading    = "## Lessons <!-- kept by factory lessons -->"
	bullet     = "- "
	indent     = "  "
	timeLayout = "2006-01-02T15:04:05.000Z07:00"
	// A comment's opening is escaped in a lesson, or it would hide the rest from agents.
	opening, escapedOpening = "<!--", `<\!--`
)

var (
	marker = regexp.MustCompile(`\s*<!-- lesson (\S+)(?: failure (\S+))? -->\s*$`)
	item   = regexp.MustCompile(`^[-*+] `)
)

// document is a rules file as lines, each with its ending.
type document []string

// entry is a lesson, and the lines that it takes.
type entry struct {
	Lesson
	from, to int
}

func parse(content string) document { return slices.Collect(strings.Lines(content)) }

func (d document) String() string { return strings.Join(d, "") }

func bare(line string) string { return strings.TrimRight(line, "\r\n") }

func (d document) newline() string {
	if len(d) > 0 && strings.HasSuffix(d[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// entries returns the list items that end in a marker.
func (d document) entries() (found []entry) {
	from := -1
	for i, line := range d {
		if item.MatchString(line) {
			from = i
		} else if bare(line) != "" && !strings.HasPrefix(line, indent) {
			from = -1
		}
		m := marker.FindStringSubmatch(line)
		if m == nil || from < 0 {
			continue
		}
		var lines []string
		for _, own := range d[from : i+1] {
			lines = append(lines, strings.TrimPrefix(bare(own), indent))
		}
		text := marker.ReplaceAllString(strings.Join(lines, "\n")[len(bullet):]+"\n", "")
		added, _ := time.Parse(time.RFC3339, m[1]) // A spoiled one leaves the lesson undated.
		found = append(found, entry{Lesson{Text: strings.ReplaceAll(text, escapedOpening, opening), Added: added, Fingerprint: m[2]}, from, i + 1})
		from = -1
	}
	return found
}

// says reports whether a line of the document is the text, as a list item or not.
func (d document) says(text string) bool {
	text = normal(text)
	return slices.ContainsFunc(d, func(line string) bool { return normal(item.ReplaceAllString(line, "")) == text })
}

// with returns d with l after its last lesson, or else in a new section at its end.
func (d document) with(l Lesson) document {
	eol := d.newline()
	mark := " <!-- lesson " + l.Added.UTC().Format(timeLayout)
	if l.Fingerprint != "" {
		mark += " failure " + l.Fingerprint
	}
	lines := strings.Split(strings.ReplaceAll(l.Text, opening, escapedOpening), "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = indent + line
		}
	}
	added := bullet + strings.Join(lines, eol) + mark + " -->" + eol

	before, after := d, document{}
	if entries := d.entries(); len(entries) == 0 {
		added = heading + eol + eol + added
		if len(d) > 0 {
			added = eol + added
		}
	} else if end := entries[len(entries)-1].to; strings.HasSuffix(d[end-1], "\n") {
		before, after = d[:end], d[end:]
	} else {
		added = eol + added
	}
	return parse(before.String() + added + after.String())
}

// without undoes with. The heading goes too if nothing is left after it.
func (d document) without(e entry) document {
	rest, eol := slices.Concat(d[:e.from], d[e.to:]), d.newline()
	if before, last := strings.CutSuffix(rest.String(), heading+eol+eol); last {
		return parse(strings.TrimSuffix(before, eol))
	}
	return rest
}

// inComment reports whether d ends inside a comment, which the first lesson's marker would close.
func (d document) inComment() bool {
	content := d.String()
	return strings.LastIndex(content, opening) > strings.LastIndex(content, "-->")
}

// normal is equal for two texts that differ only in case and spacing.
func normal(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
