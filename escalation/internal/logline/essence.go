package logline

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// blank stands in an essence for what was masked.
const blank = "_"

// maxRun is how much is kept of a run of one mark, whose length follows the text around it.
const maxRun = 3

// essence writes the line without its noise and its padding.
func (p *parser) essence() string {
	out, quoted := p.buf[:0], false
	tokens := p.withoutTrailingNoise()
	for i := range tokens {
		t, before := &tokens[i], p.at(i-1)
		if t.masked && before.masked {
			continue
		}
		switch {
		case quoted && !t.masked:
			out = append(out, strings.Repeat(" ", t.gap)...)
		case i > 0 && (t.gap > 0 && !before.in("[(") || t.masked && before.in("#") && i > 1):
			out = append(out, ' ')
		}
		switch {
		case t.masked:
			out = append(out, blank...)
		case t.shape == mark && !quoted:
			_, size := utf8.DecodeRuneInString(t.text)
			out = append(out, t.text[:min(len(t.text), maxRun*size)]...)
		default:
			out = append(out, t.text...)
		}
		quoted = quoted != (p.compares && t.in(`"'`))
	}
	p.buf = out
	out = bytes.TrimSuffix(out, []byte(",")) // the last of a map's entries has none

	if bytes.IndexByte(out, ',') < 0 {
		return string(out)
	}
	if p.traits&listsNames != 0 && !p.compares {
		return sortNames(sortBraces(string(out)))
	}
	return sortBraces(string(out))
}

// withoutTrailingNoise drops an ending such as "(12 ms)", which a quicker run leaves out.
func (p *parser) withoutTrailingNoise() []token {
	end := len(p.tokens)
	closed := p.at(end - 1).in(")]")
	if closed {
		end--
	}
	start := end
	for p.at(start - 1).masked {
		start--
	}
	switch {
	case start == end:
	case closed && p.at(start-1).in("([") && p.at(start-1).gap > 0:
		return p.tokens[:start-1]
	case !closed && p.verdict && p.tokens[start].gap > 0:
		return p.tokens[:start]
	}
	return p.tokens
}

// sortBraces sorts the items of each innermost {a, b}, as a set or a map is
// printed in any order. A list of numbers, or one after its type, has an order.
func sortBraces(s string) string {
	var out strings.Builder
	for {
		end := strings.IndexByte(s, '}')
		if end < 0 {
			return out.String() + s
		}
		start := strings.LastIndexByte(s[:end], '{') + 1
		items := s[start:end]
		typed := start > 1 && isAlnum(s[start-2])
		if start > 0 && (strings.ContainsAny(items, ":=") || !typed && strings.ContainsAny(items, `'"`)) {
			items = sortItems(items)
		}
		out.WriteString(s[:start])
		out.WriteString(items)
		out.WriteByte('}')
		s = s[end+1:]
	}
}

// sortNames sorts the list that ends a line such as "missing: b, a".
func sortNames(s string) string {
	start := strings.LastIndexAny(s, ":[") + 1
	items := strings.TrimRight(s[start:], "].")
	if start == 0 || strings.ContainsAny(items, "({") {
		return s
	}
	return s[:start] + " " + sortItems(items) + s[start+len(items):]
}

func sortItems(list string) string {
	items := strings.Split(list, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}
