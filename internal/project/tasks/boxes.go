package tasks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

var (
	// checkbox matches a box, or what is left of a box in a file cut short.
	checkbox = regexp.MustCompile(`^\[([ \t]*(?:[^\]\d\s]\x{FE0F}?)?[ \t]*)(?:\](?:[^(\[]|$)|\s*$)`)
	// strayBox matches a line of prose that was meant as an item.
	strayBox = regexp.MustCompile(`^\s*(?:[-*+•–]\s*\[[ xX]?\]|\[[ xX]\] +\pL)`)
	// looseBox matches the start of "-[ ] title" and "[ ] title", and mendedStart the part of its box that [mendBoxes] takes for a bullet.
	looseBox    = regexp.MustCompile(`(?m)^[ \t]*([-*+]?\[[ xX]\]) +\S`)
	mendedStart = regexp.MustCompile(`\[[ xX]?$`)
	// labelLine matches a line that heads a list without being a heading.
	labelLine = regexp.MustCompile(`^(?:(?:\*\*|__)[^*]{2,80}(?:\*\*|__) ?:?(?: *\(.*\):?)?|[^.:]{2,60}:)$`)
)

// box is a list item that starts with a checkbox, and is not within another such item.
type box struct {
	item ast.Node
	// at is the offset of the box, and body and end are the bounds of what stands below its words.
	at, body, end int
	mark, words   string
	fields        []field
	// section indexes the document's sections, and top is the first-level heading above the box.
	section int
	top     string
	// path names the deeper headings and the plain bullets above the box, and label is the line above its list.
	path  []string
	label string
}

// status returns what the box's mark means, or "" if that is not known.
func (b box) status() Status { return markStatus(b.mark) }

func markStatus(mark string) Status {
	mark = strings.Trim(mark, " \t\uFE0F")
	if mark == "" {
		return Open
	}
	return statusSigns[mark]
}

// mendBoxes makes list items, for the parser, of the boxes that lack a bullet or the space after it. No offset changes.
func mendBoxes(source []byte) {
	for _, match := range looseBox.FindAllSubmatchIndex(source, -1) {
		copy(source[match[2]:match[3]], "- xx")
	}
}

// boxes returns the document's outermost boxes.
func (m *markdown) boxes() (all []box) {
	var headings [7]string // By level.
	for n, s := range m.sections {
		headings[s.level] = s.title
		clear(headings[s.level+1:])
		place := box{section: n, top: headings[1], path: slices.Clone(headings[2:])}
		for i, block := range s.blocks {
			place.end = s.end
			if i+1 < len(s.blocks) {
				place.end = m.startOf(s.blocks[i+1], s.end)
			}
			if isProse(block) {
				place.label = m.label(block)
			}
			all = m.findBoxes(all, block, place)
		}
	}
	return all
}

// label returns the last line of a paragraph if it reads as a heading, and otherwise "".
func (m *markdown) label(paragraph ast.Node) string {
	last := paragraph.Lines().At(paragraph.Lines().Len() - 1)
	if line := oneLine(string(last.Value(m.text))); labelLine.MatchString(line) {
		return strings.Trim(line, "*_: ")
	}
	return ""
}

// findBoxes appends the boxes in n, which stands at place.
func (m *markdown) findBoxes(all []box, n ast.Node, place box) []box {
	if first := n.FirstChild(); n.Kind() == ast.KindListItem && isProse(first) {
		line := first.Lines().At(0)
		// In a mended item the box starts before the text does.
		line.Start -= len(mendedStart.Find(m.text[max(0, line.Start-2):line.Start]))
		if match := checkbox.FindSubmatch(line.Value(m.text)); match != nil {
			place.item, place.at, place.mark = n, line.Start, string(match[1])
			return append(all, m.withWords(place))
		}
		place.path = append(slices.Clip(place.path), oneLine(m.words(first)))
	}
	end := place.end
	for child := n.FirstChild(); child != nil && child.Type() == ast.TypeBlock; child = child.NextSibling() {
		place.end = m.startOf(child.NextSibling(), end)
		all = m.findBoxes(all, child, place)
	}
	return all
}

// withWords fills in a box's words and fields.
func (m *markdown) withWords(b box) box {
	var blocks []ast.Node
	for child := b.item.FirstChild(); child != nil; child = child.NextSibling() {
		blocks = append(blocks, child)
	}
	b.fields = slices.DeleteFunc(m.fields(blocks), func(f field) bool { return f.key == keyStatus }) // The box is the status.
	b.body = m.lastLine(blocks[0])
	if i := slices.IndexFunc(b.fields, func(f field) bool { return slices.Contains(fieldKeys, f.key) }); i >= 0 {
		b.body = min(b.body, b.fields[i].start)
	}
	_, words, _ := strings.Cut(string(m.text[b.at:b.body]), "]")
	b.words = oneLine(words)
	return b
}

// startOf returns where the first line of n starts, or fallback if n is not known to have one.
func (m *markdown) startOf(n ast.Node, fallback int) int {
	if n == nil || n.Pos() < 0 {
		return fallback
	}
	start, _ := m.lineAround(n.Pos())
	return start
}

// markBox has e's status written in a box.
func (e *entry) markBox(b box) { e.mark(b.at+1, b.at+1+len(b.mark), "x", " ") }

// plainID returns the id of a box that is read with no regard for its neighbours:
// the id before a colon, or else one made from its words. Stored pipelines have such ids.
func (b box) plainID() string {
	if id, _ := splitID(b.words); id != "" {
		return id
	}
	return nameFor(b.words, b.path)
}

// refuseStrayBoxes notes the boxes that Markdown takes for prose or HTML,
// as in "• [ ] title". Their tasks would go missing without a word.
func (r *reader) refuseStrayBoxes(m *markdown, n ast.Node) {
	html, _ := n.(*ast.HTMLBlock)
	if tagged := html != nil && html.HTMLBlockType >= ast.HTMLBlockType6; !tagged && !isProse(n) { // The lower types are comments and code.
		for child := n.FirstChild(); child != nil && child.Type() == ast.TypeBlock; child = child.NextSibling() {
			r.refuseStrayBoxes(m, child)
		}
		return
	}
	for i, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		opensItem := i == 0 && n.PreviousSibling() == nil && n.Parent().Kind() == ast.KindListItem
		_, words, _ := strings.Cut(string(line.Value(m.text)), "]")
		if !opensItem && strayBox.Match(line.Value(m.text)) && !isLegend(words) {
			r.failAt(m.document, line.Start, `this box is not a list item; write it as "- [ ] title", after a blank line`)
		}
	}
}
