package tasks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// PRDPath is where a project keeps its requirements, from its root.
const PRDPath = "docs/PRD.md"

const numberPattern = `(?:[a-z]{1,4}-|[a-z]\.?)?\d+(?:\.\d+)*[a-z]?\b`

var (
	headingNumber = regexp.MustCompile(`^[*_\s]*(?:§|section)?\s*(` + numberPattern + `)`)
	// citedNumbers matches a number or a range, where a reference can start.
	citedNumbers = regexp.MustCompile(`(?:^|[§,;&]|\b(?:and|sections?|prd)\b)[\s*_\x60]*(` + numberPattern + `)` +
		`(?:\s*(?:[-–—]|to)\s*§?\s*(` + numberPattern + `))?`)
)

// PRDSection returns the sections of the Markdown file at path that reference
// names, each with its heading and subsections. A reference is one or more
// numbers ("§3.2", "§3.2, §4", "§3.1–3.3") or headings ("Login"). An empty reference
// gives "", and the file is not read.
func PRDSection(path, reference string) (string, error) {
	if isNone(reference) {
		return "", nil
	}
	d, err := readDocument(path)
	if err != nil {
		return "", fmt.Errorf("PRD reference %q: %w", reference, err)
	}
	m := parseMarkdown(d)
	ranges, label := m.cited(reference)

	var parts []string
	taken := map[int]bool{}
	for _, names := range ranges {
		var bounds [2]int
		for side, name := range names {
			bounds[side], err = m.find(name, label)
			if err != nil {
				return "", fmt.Errorf("PRD reference %q: %w", reference, err)
			}
		}
		if bounds[1] < bounds[0] {
			return "", fmt.Errorf("PRD reference %q: in %s, %s comes before %s", reference, path, names[1], names[0])
		}
		for i, end := bounds[0], m.after(bounds[1]); i < end; i++ {
			if s := m.sections[i]; !taken[i] {
				taken[i], parts = true, append(parts, tidy(string(d.text[s.start:s.end])))
			}
		}
	}
	return paragraphs(parts...), nil
}

// cited returns the first and last section of each range in a reference, and
// the function that gives a section's name in the same terms.
func (m *markdown) cited(reference string) (ranges [][2]string, label func(section) string) {
	reference = fold(oneLine(link.ReplaceAllString(reference, "$1")))
	for _, match := range citedNumbers.FindAllStringSubmatch(remark.ReplaceAllString(reference, " "), -1) {
		if match[2] == "" {
			match[2] = match[1]
		}
		ranges = append(ranges, [2]string{match[1], match[2]})
	}
	if ranges != nil {
		return ranges, section.number
	}
	for _, name := range listItem.FindAllString(reference, -1) {
		name = strings.Trim(name, " §#*_`\"")
		ranges = append(ranges, [2]string{name, name})
	}
	return ranges, section.name
}

func (m *markdown) find(name string, label func(section) string) (int, error) {
	var known []string
	for i, s := range m.sections {
		if own := label(s); own == name && own != "" {
			return i, nil
		} else if own != "" {
			known = append(known, own)
		}
	}
	if len(known) == 0 {
		return 0, fmt.Errorf("%s has no section %q, and no heading of that kind", m.path, name)
	}
	return 0, fmt.Errorf("%s has no section %q; it has %s", m.path, name, text.Line(text.Head(text.List(known), 300)))
}

// after returns the first section past i and its subsections. Where headings
// have numbers, 3.2.1 is part of 3.2 whatever its level.
func (m *markdown) after(i int) int {
	own := m.sections[i]
	n := slices.IndexFunc(m.sections[i+1:], func(s section) bool {
		return s.level <= own.level && !strings.HasPrefix(s.number(), own.number()+".")
	})
	if n < 0 {
		return len(m.sections)
	}
	return i + 1 + n
}

// number returns the "3.2" of "3.2. Login", or "".
func (s section) number() string {
	if match := headingNumber.FindStringSubmatch(fold(s.title)); match != nil {
		return match[1]
	}
	return ""
}

// name returns the "login" of "3.2. Login".
func (s section) name() string {
	return strings.Trim(headingNumber.ReplaceAllString(fold(s.title), ""), " .:)-–—*_`")
}
