package tasks

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gtext "github.com/yuin/goldmark/text"
)

const idPattern = `[\pL\pN._-]*\pN[\pL\pN._-]*`

var (
	// leadingID matches "T-3: title", "[T-3] title" and "T-3 - title", with any emphasis.
	leadingID = regexp.MustCompile("(?i)^[*_`]*(?:task +)?(?:" +
		"#?(" + idPattern + "?)[*_`]* *:[*_`]*(?: |$)" +
		`|\[(` + idPattern + ")\\][*_`]*:? " +
		"|(\\pL+-\\pN[\\pN.]*)[*_`]*(?: [-–—] |:))")
)

// markdown is a document with its block structure.
type markdown struct {
	*document
	root ast.Node
	// sections start at each heading. The first, of level 0, is what stands
	// above them all.
	sections []section
}

// section is a heading and what follows it, up to the next of any level.
type section struct {
	level int
	title string
	// The heading's line starts at start, and its own words at words.
	start, words, body, end int
	// parent indexes the section that this one stands under.
	parent int
	blocks []ast.Node
}

func parseMarkdown(d *document) *markdown {
	// Front matter would read as a heading.
	source := bytes.Clone(d.text)
	for i := range frontMatterBlock.Find(source) {
		source[i] = '\n'
	}
	mendBoxes(source)
	m := &markdown{document: d, root: goldmark.DefaultParser().Parse(gtext.NewReader(source))}
	current := section{}
	for n := m.root.FirstChild(); n != nil; n = n.NextSibling() {
		heading, ok := n.(*ast.Heading)
		if !ok || heading.Lines().Len() == 0 {
			current.blocks = append(current.blocks, n)
			continue
		}
		next := section{level: heading.Level, title: oneLine(m.words(n))}
		first := heading.Lines().At(0).Start
		next.words = first
		next.start, _ = d.lineAround(first)
		next.body = m.lastLine(n)
		if _, end := d.lineAround(next.body); !bytes.Contains(d.text[next.start:first], []byte("#")) {
			next.body = end // The heading is of the underlined kind.
		}
		current.end = next.start
		m.sections = append(m.sections, current)
		next.parent = len(m.sections) - 1
		for m.sections[next.parent].level >= next.level {
			next.parent = m.sections[next.parent].parent
		}
		current = next
	}
	current.end = len(d.text)
	m.sections = append(m.sections, current)
	return m
}

// words returns the source of a paragraph or heading.
func (m *markdown) words(n ast.Node) string { return string(n.Lines().Value(m.text)) }

// lastLine returns the offset at which the last line of text within n ends.
func (m *markdown) lastLine(n ast.Node) (end int) {
	for child := n.LastChild(); child != nil && end == 0 && child.Type() == ast.TypeBlock; child = child.PreviousSibling() {
		end = m.lastLine(child)
	}
	if lines := n.Lines(); end == 0 && lines.Len() > 0 {
		_, end = m.lineAround(lines.At(lines.Len() - 1).Start)
	}
	return end
}

// isProse reports whether n is a paragraph that has text.
func isProse(n ast.Node) bool {
	return n != nil && (n.Kind() == ast.KindParagraph || n.Kind() == ast.KindTextBlock) && n.Lines().Len() > 0
}

// splitID parts "T-3: title". The id is empty where there is none.
func splitID(s string) (id, title string) {
	found := leadingID.FindStringSubmatch(s)
	if found == nil {
		return "", s
	}
	return found[1] + found[2] + found[3], afterMatch(s, found[0])
}

// afterMatch returns what follows the id that s starts with.
func afterMatch(s, id string) string {
	title := strings.TrimSpace(s[len(id):])
	if strings.Count(id, "**") == 1 { // The emphasis runs on into the title.
		title = strings.Replace(title, "**", "", 1)
	}
	return title
}

// taskLine is a sign that a task stands in some text.
var taskLine = regexp.MustCompile(`(?im)^\s*(?:[-*+]|\d+[.)]) +(?:\[ \]|\W*status\W*:)`)

// coloured matches an item or a heading that was copied from a terminal with its colour.
var coloured = regexp.MustCompile(`(?m)^[ \t]*(?:[-*+] +|#+ +)?\x1b\[[\d;]*m *(?:(?:[-*+] +)?\[[ xX-]\]|#* *(?:Task |US-))`)

// refuseColoured notes colour codes that would hide a task.
func (r *reader) refuseColoured(m *markdown) {
	if bytes.IndexByte(m.text, '\x1b') < 0 {
		return
	}
	for _, match := range coloured.FindAllIndex(m.text, -1) {
		r.failAt(m.document, match[0], "a terminal's colour code hides the task on this line; remove it")
	}
}

// refuseUnclosed notes a fence or a comment that is never closed, and so hides the tasks below it.
func (r *reader) refuseUnclosed(m *markdown) {
	last := m.root.LastChild()
	if last == nil || last.Lines().Len() == 0 || len(bytes.TrimSpace(m.text[m.lastLine(last):])) > 0 || !taskLine.MatchString(m.words(last)) {
		return
	}
	start := last.Lines().At(0).Start
	if last.Kind() == ast.KindFencedCodeBlock {
		r.failAt(m.document, start-1, "this code fence is never closed, which hides the tasks below it")
	} else if html, ok := last.(*ast.HTMLBlock); ok && html.HTMLBlockType == ast.HTMLBlockType2 && !strings.Contains(m.words(last), "-->") {
		r.failAt(m.document, start, "this comment is never closed, which hides the tasks below it")
	}
}
