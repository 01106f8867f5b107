package tasks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// syntaxPlace is how hujson and yaml start an error.
var syntaxPlace = regexp.MustCompile(`^(?:hujson|yaml): line (\d+)(?:, column \d+)?: `)

type nodeKind int

const (
	scalarNode nodeKind = iota
	listNode
	objectNode
)

// node is a value of a JSON or YAML document.
type node struct {
	kind nodeKind
	// name is the value's key in its object, and key is that name as [keyOf] gives it.
	name, key string
	// text is a scalar's value, which is "" for null.
	text string
	// items are a list's elements, or an object's members.
	items []*node
	// start and end are offsets in the document. A scalar's end is 0 if it cannot be rewritten.
	start, end int
	// quote is what stands around a word that is written in the scalar's place.
	quote string
	// insert returns the edit that adds a member to an object that has one already.
	insert func(name, value string) edit
}

// parseJSON parses d.text[start:end]. Comments and trailing commas are allowed.
func parseJSON(d *document, start, end int) (*node, error) {
	v, err := hujson.Parse(append(slices.Clip(d.text[start:end]), '\n'))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s:%d: invalid JSON: it ends too early; is the file cut short?", d.path, d.line(max(start, end-1)))
	} else if err != nil {
		return nil, syntaxError(d, start, end, "JSON", err)
	}
	return fromJSON(&v, start), nil
}

func syntaxError(d *document, start, end int, language string, err error) error {
	line, message := d.line(start), err.Error()
	if place := syntaxPlace.FindStringSubmatch(message); place != nil {
		within, _ := strconv.Atoi(place[1])
		line, message = min(line+within-1, d.line(max(start, end-1))), message[len(place[0]):]
	}
	return fmt.Errorf("%s:%d: invalid %s: %s", d.path, line, language, text.Line(text.Head(message, 200)))
}

func fromJSON(v *hujson.Value, base int) *node {
	n := &node{start: base + v.StartOffset, end: base + v.EndOffset, quote: `"`}
	switch inner := v.Value.(type) {
	case hujson.Literal:
		if inner.Kind() != 'n' {
			n.text = tidy(inner.String())
		}
	case *hujson.Array:
		n.kind = listNode
		for i := range inner.Elements {
			n.items = append(n.items, fromJSON(&inner.Elements[i], base))
		}
	case *hujson.Object:
		n.kind = objectNode
		space := ""
		for i := range inner.Members {
			m := &inner.Members[i]
			n.add(fromJSON(&m.Name, base).text, fromJSON(&m.Value, base))
			space = string(m.Name.BeforeExtra)
		}
		if strings.TrimSpace(space) != "" { // A comment is not to be repeated.
			space = " "
		}
		n.insert = func(name, value string) edit {
			end := n.items[len(n.items)-1].end
			return edit{end, end, fmt.Sprintf(",%s%q: %s", space, name, value)}
		}
	}
	return n
}

func (n *node) add(name string, member *node) {
	member.name, member.key = name, keyOf(name)
	n.items = append(n.items, member)
}

// parseYAML parses d.text[start:end], which starts at the start of a line.
func parseYAML(d *document, start, end int) (*node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(d.text[start:end]))
	var root, next yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return &node{start: start}, nil
	} else if err != nil {
		return nil, syntaxError(d, start, end, "YAML", err)
	}
	if err := decoder.Decode(&next); err == nil && len(next.Content[0].Content) > 0 {
		return nil, fmt.Errorf("%s:%d: a second YAML document starts here; keep the tasks in one", d.path, d.line(start)+next.Line-1)
	}
	return yamlTree{d, d.line(start)}.from(root.Content[0], false), nil
}

// yamlTree converts YAML that starts on a document's line firstLine.
type yamlTree struct {
	d         *document
	firstLine int
}

func (t yamlTree) offset(y *yaml.Node) int {
	offset := t.d.lineStart(t.firstLine + y.Line - 1)
	for range y.Column - 1 {
		_, size := utf8.DecodeRune(t.d.text[offset:])
		offset += size
	}
	return offset
}

// from converts y. Aliases are followed one level deep, so that no file can multiply its size.
func (t yamlTree) from(y *yaml.Node, aliased bool) *node {
	n := &node{start: t.offset(y)}
	switch y.Kind {
	case yaml.AliasNode:
		if !aliased {
			return t.from(y.Alias, true)
		}
	case yaml.SequenceNode, yaml.DocumentNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.items = append(n.items, t.from(item, aliased))
		}
	case yaml.MappingNode:
		n.kind = objectNode
		for pair := range slices.Chunk(y.Content, 2) {
			n.add(pair[0].Value, t.from(pair[1], aliased))
		}
		n.insert = func(name, value string) edit { // Where the last key starts is known, and where its value ends is not.
			last := y.Content[len(y.Content)-2]
			at, separator := t.offset(last), ", "
			if y.Style != yaml.FlowStyle {
				separator = t.d.lineEnd() + strings.Repeat(" ", last.Column-1)
			}
			return edit{at, at, name + ": " + value + separator}
		}
	case yaml.ScalarNode:
		if y.Tag != "!!null" {
			n.text = tidy(y.Value)
		}
		n.quote = map[yaml.Style]string{yaml.SingleQuotedStyle: `'`, yaml.DoubleQuotedStyle: `"`}[y.Style]
		if written := n.quote + y.Value + n.quote; !aliased && bytes.HasPrefix(t.d.text[n.start:], []byte(written)) {
			n.end = n.start + len(written)
		}
	}
	return n
}

// member returns the first member that has one of the keys, in the keys' order, or nil.
func (n *node) member(keys ...string) *node {
	for _, key := range keys {
		for _, m := range n.items {
			if m.key == key {
				return m
			}
		}
	}
	return nil
}

// render writes a value as Markdown: a list as bullets, and an object as "key: value" lines.
func (n *node) render() string {
	if n == nil {
		return ""
	}
	var parts []string
	for _, item := range n.items {
		switch body := item.render(); {
		case body == "":
		case n.kind == listNode:
			parts = append(parts, "- "+strings.ReplaceAll(body, "\n", "\n  "))
		case item.kind != scalarNode:
			parts = append(parts, item.name+":\n  "+strings.ReplaceAll(body, "\n", "\n  "))
		case !isBookkeeping(item):
			parts = append(parts, item.name+": "+body)
		}
	}
	return n.text + strings.Join(parts, "\n")
}

var timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[-+][\d:]+)?$`)

// isBookkeeping reports whether a member says only when something was recorded.
func isBookkeeping(n *node) bool {
	return timestamp.MatchString(n.text) && !strings.HasPrefix(n.key, "due") && n.key != "deadline"
}
