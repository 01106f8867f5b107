package transcript

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

const (
	// condenseAfter is the most cells that a block shows in full.
	condenseAfter = 4000
	// The headlines' limits are in characters.
	maxHeadline, maxEndHeadline = 200, 120
	noHeadline                  = "(no headline available)"
	checkpointEvery             = 20
	// maxKept bounds the start of a block that is kept for its headline and its summary.
	maxKept = 16 << 10
	// previewLines is how many of its first lines a preview shows, before its last.
	previewLines = 2
)

// block is one text from a step, which may come in several parts.
type block struct {
	contentWriter
	lines, cells, omitted int
	// repeats counts the lines that were left out for being the same as the line before.
	repeats            int
	kept               strings.Builder
	last               string
	started, condensed bool
	// preview contains the first lines that were left out.
	preview []string
}

// part returns the tag for a part of the block. A block with a tag of its own uses that tag for every part.
func (b *block) part(name string) string { return cmp.Or(b.tag, "content-"+name) }

func (b *block) next() string {
	if !b.started {
		b.started = true
		return b.part("start")
	}
	return b.part("continue")
}

func (b *block) whole(o factory.Output) {
	b.add(o)
	b.end()
}

// excerpt prints the start of a text as one line, or for debugging all of it.
func (b *block) excerpt(o factory.Output) {
	if b.Debug && strings.TrimSpace(o.Text) != "" {
		b.whole(o)
		return
	}
	room := b.measure(b.tag)
	b.speak(b.tag, cmp.Or(b.Display.Fit(text.Line(text.Head(o.Text, 16*room)), room), "(nothing)"))
}

func (b *block) add(o factory.Output) {
	lines, before := display.Lines(o.Text), b.lines
	for _, line := range lines {
		b.cells += display.Cells(line)
		if b.kept.Len() < maxKept {
			b.kept.WriteString(text.Head(line, maxKept) + "\n")
		}
	}
	b.omitted += o.Omitted
	if !b.condensed && b.cells > condenseAfter {
		b.condensed = true
		if b.Display.Summary {
			b.speak(b.next(), b.headline(b.kept.String(), maxHeadline))
		}
	}
	for _, line := range lines {
		b.lines++
		b.show(line)
		b.last = line
		if !b.condensed && b.lines%checkpointEvery == 0 {
			b.checkpoint()
		}
	}
	if b.condensed && b.lines/checkpointEvery > before/checkpointEvery {
		b.checkpoint()
	}
}

func (b *block) show(line string) {
	switch {
	case b.Display.Dedup && line == b.last:
		b.repeats++
	case !b.condensed:
		for _, piece := range display.Wrap(line, b.measure(b.part("continue"))) {
			b.speak(b.next(), piece)
		}
	case len(b.preview) < previewLines:
		b.preview = append(b.preview, line)
	}
}

func (b *block) checkpoint() {
	if b.Display.Checkpoints && b.tag == "" && b.started {
		b.speak("content-checkpoint", text.Count(b.lines, "line")+" so far")
	}
}

func (b *block) end() {
	if b.condensed {
		b.condense()
	}
	if !b.started || b.tag != "" {
		return
	}
	size := text.Count(b.lines, "line")
	if b.repeats > 0 {
		size += fmt.Sprintf(", %d repeated", b.repeats)
	}
	if b.omitted > 0 {
		size += fmt.Sprintf(", and %s only in the logs", text.Count(b.omitted, "byte"))
	}
	size = "(" + size + ")"
	if b.Display.Summary {
		size += " " + b.headline(b.kept.String(), maxEndHeadline)
	}
	b.speak("content-end", size)
}

// condense prints what stands for the lines that were left out.
func (b *block) condense() {
	aside := func(label, content string) { b.speak(b.next(), b.Display.Aside+" "+label+": "+content) }
	if b.Display.Summary {
		aside("summary", text.Line(fmt.Sprintf("%d cells in %s, condensed; see %s", b.cells, text.Count(b.lines, "line"), b.logs)))
	}
	if b.Summarise != nil {
		b.flush() // The model takes a while.
		if summary, err := b.Summarise(b.kept.String()); err != nil {
			b.Summarise = nil
			b.say(head{at: b.at, category: meta, unit: b.unit}.as(warn, "worker"), "no more AI summaries: "+b.brief(err.Error()))
		} else {
			aside("ai-summary", b.brief(summary))
		}
	}
	if n := len(b.preview); n == 0 || b.preview[n-1] != b.last {
		b.preview = append(b.preview, b.Display.Ellipsis+" "+b.last)
	}
	for _, line := range b.preview {
		aside("preview", b.Display.Fit(line, b.measure(b.part("continue"))-display.Cells(b.Display.Aside+" preview: ")))
	}
}

var (
	// markup is what Markdown puts before a line's words.
	markup      = regexp.MustCompile(`^(?:(?:#+|[>*+-]|\d+[.)])\s+)+`)
	sentenceEnd = regexp.MustCompile(`[.!?]["')*]*(?:\s|$)|[。！？]`)
)

// headline returns a text's first sentence, in at most limit characters.
func (t *Transcript) headline(s string, limit int) string {
	for line := range strings.Lines(s) {
		line = markup.ReplaceAllString(text.Line(text.Head(line, maxKept)), "")
		if strings.HasPrefix(line, "```") || !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			continue
		}
		if end := sentenceEnd.FindStringIndex(line); end != nil {
			line = strings.TrimSpace(line[:end[1]])
		}
		if characters := []rune(line); len(characters) > limit {
			return string(characters[:limit-len([]rune(t.Display.Ellipsis))]) + t.Display.Ellipsis
		}
		return line
	}
	return noHeadline
}
