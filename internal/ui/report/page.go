package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// page is a form of the report. Each method returns one block, and takes any text as text.
type page interface {
	title(string) string
	heading(string) string
	// entry is a headline, with a step's own words and remarks on them, which may be missing.
	entry(headline, quoted string, remarks ...string) string
	sentences(...string) string
	// table takes the header first.
	table(rows [][]string) string
	commands([]Command) string
}

// plain is for terminals.
type plain struct{}

func (plain) title(s string) string { return text.Line(s) }

func (plain) heading(s string) string { return s + "\n" + strings.Repeat("-", len(s)) }

func (p plain) entry(headline, quoted string, remarks ...string) string {
	lines := []string{text.Line(headline)}
	if quoted != "" {
		lines = append(lines, text.Indent(text.Printable(quoted), "  | "))
	}
	if len(remarks) > 0 {
		lines = append(lines, text.Indent(p.sentences(remarks...), "  "))
	}
	return strings.Join(lines, "\n")
}

func (plain) sentences(all ...string) string { return strings.Join(each(all, text.Line), "\n") }

func (plain) table(rows [][]string) string {
	return strings.TrimSuffix(text.Table(slices.Concat([][]string{each(rows[0], strings.ToUpper)}, rows[1:])), "\n")
}

func (plain) commands(commands []Command) string {
	return strings.Join(each(commands, func(c Command) string {
		return "# " + text.Line(c.Purpose) + "\n" + text.Printable(c.Line)
	}), "\n")
}

// markdown is GitHub's dialect of Markdown.
type markdown struct{}

// markup matches what could be taken for more than text. An underscore inside a word cannot.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|~&#!$]|\\b_+|_+\\b")

func escape(s string) string {
	return markup.ReplaceAllStringFunc(text.Line(s), func(found string) string {
		return `\` + strings.Join(strings.Split(found, ""), `\`)
	})
}

func (markdown) title(s string) string { return "# " + escape(s) }

func (markdown) heading(s string) string { return "## " + s }

func (m markdown) entry(headline, quoted string, remarks ...string) string {
	blocks := []string{"### " + escape(headline)}
	if quoted != "" {
		blocks = append(blocks, text.Fence(text.Printable(quoted)))
	}
	if len(remarks) > 0 {
		blocks = append(blocks, m.sentences(remarks...))
	}
	return strings.Join(blocks, "\n\n")
}

func (markdown) sentences(all ...string) string { return strings.Join(each(all, escape), "\n") }

func (markdown) table(rows [][]string) string {
	lines := each(rows, func(row []string) string { return fmt.Sprintf("| %s |", strings.Join(each(row, escape), " | ")) })
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("|---", len(rows[0]))+"|"), "\n")
}

func (markdown) commands(commands []Command) string { return text.Fence(plain{}.commands(commands)) }

func each[T, V any](items []T, convert func(T) V) []V {
	converted := make([]V, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
