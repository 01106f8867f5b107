package tasks

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
)

var (
	// checkbox matches a box, or what is left of a box in a file cut short.
	checkbox = regexp.MustCompile(`^\[([ \t]*[^\]\d\s]?[ \t]*)(?:\](?:[^(\[]|$)|\s*$)`)
	// strayBox matches a line of prose that was meant as an item.
	strayBox  = regexp.MustCompile(`^\s*(?:[-*+•–]\s*\[[ xX]?\]|\[[ xX]\] +\pL)`)
	asciiWord = regexp.MustCompile(`[a-z0-9]+`)
)

// checklistReader reads each outermost checkbox as a task.
type checklistReader struct {
	*reader
	m *markdown
	// named contains the tasks whose id was made from their words.
	named map[string]*entry
}

func (r *reader) checklist(m *markdown) {
	c := checklistReader{reader: r, m: m, named: map[string]*entry{}}
	var (
		headings [7]string // By level.
		under    = map[*entry][]string{}
		titles   = map[string]bool{}
	)
	c.refuseStrayBoxes(m.root)
	for _, s := range m.sections {
		headings[s.level] = s.title
		clear(headings[s.level+1:])
		for i, block := range s.blocks {
			end := s.end
			if i+1 < len(s.blocks) {
				end = c.startOf(s.blocks[i+1], end)
			}
			c.walk(block, slices.Clone(headings[2:]), end, func(e *entry, path []string) {
				under[e], titles[headings[1]] = append([]string{headings[1]}, path...), true
			})
		}
	}
	for e, path := range under {
		if len(titles) == 1 { // One top heading over all the tasks is the file's title.
			path = path[1:]
		}
		path = slices.DeleteFunc(path, func(s string) bool { return s == "" })
		if len(path) > 0 {
			e.Description = paragraphs("Part of: "+strings.Join(path, " > "), e.Description)
		}
	}
}

// refuseStrayBoxes notes the boxes that Markdown takes for prose or HTML,
// as in "-[ ] title". Their tasks would go missing without a word.
func (c *checklistReader) refuseStrayBoxes(n ast.Node) {
	html, _ := n.(*ast.HTMLBlock)
	if tagged := html != nil && html.HTMLBlockType >= ast.HTMLBlockType6; !tagged && !isProse(n) { // The lower types are comments and code.
		for child := n.FirstChild(); child != nil && child.Type() == ast.TypeBlock; child = child.NextSibling() {
			c.refuseStrayBoxes(child)
		}
		return
	}
	for i, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		opensItem := i == 0 && n.PreviousSibling() == nil && n.Parent().Kind() == ast.KindListItem
		if !opensItem && strayBox.Match(line.Value(c.m.text)) {
			c.failAt(c.m.document, line.Start, `this box is not a list item; write it as "- [ ] title", after a blank line`)
		}
	}
}

// startOf returns where the first line of n starts, or fallback if n is not known to have one.
func (c *checklistReader) startOf(n ast.Node, fallback int) int {
	if n == nil || n.Pos() < 0 {
		return fallback
	}
	start, _ := c.m.lineAround(n.Pos())
	return start
}

// walk finds the tasks in n, which ends at end. Path names the headings and
// plain bullets above it.
func (c *checklistReader) walk(n ast.Node, path []string, end int, found func(*entry, []string)) {
	if first := n.FirstChild(); n.Kind() == ast.KindListItem && isProse(first) {
		line := first.Lines().At(0)
		if box := checkbox.FindSubmatch(line.Value(c.m.text)); box != nil {
			if e := c.item(n, string(box[1]), path, end); e != nil {
				found(e, path)
			}
			return
		}
		path = append(slices.Clip(path), oneLine(c.m.words(first)))
	}
	for child := n.FirstChild(); child != nil && child.Type() == ast.TypeBlock; child = child.NextSibling() {
		c.walk(child, path, c.startOf(child.NextSibling(), end), found)
	}
}

// item reads a list item whose box contains mark.
func (c *checklistReader) item(n ast.Node, mark string, path []string, end int) *entry {
	m, first := c.m, n.FirstChild()
	at := first.Lines().At(0).Start
	var blocks []ast.Node
	for child := first; child != nil; child = child.NextSibling() {
		blocks = append(blocks, child)
	}
	fields := slices.DeleteFunc(m.fields(blocks), func(f field) bool { return f.key == keyStatus }) // The box is the status.
	body := m.lastLine(first)
	if i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(fieldKeys, f.key) }); i >= 0 {
		body = min(body, fields[i].start)
	}
	_, words, _ := strings.Cut(string(m.text[at:body]), "]")
	if strings.HasPrefix(words, ":") { // Once ticked, "[x]: word" would define a link.
		c.failAt(m.document, at, `a colon follows this box; write it as "- [ ] title"`)
		return nil
	}
	words = oneLine(words)
	if words == "" {
		c.failAt(m.document, at, "this item has no text; is the file cut short?")
		return nil
	}

	e := c.begin(m.document, at)
	e.finish, e.openMark = edit{at + 1, at + 1 + len(mark), "x"}, " "
	switch strings.TrimSpace(mark) {
	case "":
	case "x", "X", "✓", "✔":
		e.Status = Done
	default:
		c.failAt(m.document, at, `unknown status %q; expected "[ ]" or "[x]"`, "["+mark+"]")
	}
	e.Description = dedent(c.takeFields(m, e, fields, body, end))
	e.ID, e.Title = splitID(words)
	if e.ID == "" {
		e.ID = nameFor(words, path)
		return c.unique(e)
	}
	if e.Title == "" {
		e.Title = e.ID
	}
	return e
}

// unique refuses an item that only its position could tell from another,
// because positions change. Where both are done, one is enough.
func (c *checklistReader) unique(e *entry) *entry {
	switch first := c.named[e.ID]; {
	case first == nil:
		c.named[e.ID] = e
	case first.Status == Done && e.Status == Done:
		c.entries = c.entries[:len(c.entries)-1]
		return nil
	default:
		c.fail(e.File, e.Line, `duplicate of the item on line %d; reword one, or start it with an id such as "T-1:"`, first.Line)
	}
	return e
}

// nameFor makes an id of an item's first words, and a hash of all its words
// and its place. No other item has a say in it.
func nameFor(title string, path []string) string {
	const longest = 32
	name := ""
	for _, word := range asciiWord.FindAllString(fold(title), -1) {
		if len(name)+len(word) > longest {
			break
		}
		name += word + "-"
	}
	sum := sha256.Sum256([]byte(fold(oneLine(strings.Join(path, " ")) + "\n" + title)))
	return fmt.Sprintf("%s%x", name, sum[:3])
}

// dedent takes the first line's indentation off every line.
func dedent(s string) string {
	var indent string
	for line := range strings.Lines(s) {
		if strings.TrimSpace(line) != "" {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t>"))]
			break
		}
	}
	return tidy(strings.ReplaceAll("\n"+s, "\n"+indent, "\n"))
}
