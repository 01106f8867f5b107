package workflows

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"

	// maxExpansion bounds what aliases can blow a file up to. Each node read
	// counts as its text plus nodeCost.
	maxExpansion = 4 * maxFileSize
	nodeCost     = 16
	maxMerges    = 32
)

// decoder walks one file's YAML nodes. It notes each problem and carries on
// with a zero value, so that one pass finds them all.
type decoder struct {
	file string
	// files is where file is, if not on the disk. root is the project's root.
	files    fs.FS
	root     string
	lines    []string
	problems Errors
	expanded int
}

func (d *decoder) fail(at *yaml.Node, format string, args ...any) {
	d.failAt(at.Line, at.Column, fmt.Sprintf(format, args...))
}

func (d *decoder) failAt(line, column int, message string) {
	// Past the bound everything reads as null, and complaints would be false.
	if d.expanded <= maxExpansion {
		d.problems = append(d.problems, Error{d.file, line, column, message})
	}
}

// suggest is [text.Suggest], until there are too many problems for it to be quick, or read.
func (d *decoder) suggest(typed string, known []string) string {
	const most = 100
	if len(d.problems) > most {
		return ""
	}
	return text.Suggest(typed, known)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == nullTag }

// resolve follows an alias.
func (d *decoder) resolve(n *yaml.Node) *yaml.Node {
	at := n
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	cost := len(n.Value) + nodeCost*(1+len(n.Content))
	if d.expanded+cost > maxExpansion {
		d.fail(at, "with its aliases expanded, the file is larger than %d MiB", maxExpansion>>20)
		n = &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	}
	d.expanded += cost
	return n
}

// entry is one key of a map, with its value.
type entry struct{ key, value *yaml.Node }

// entries returns a map's entries, with the entries merged in by "<<" last.
// Null is an empty map.
func (d *decoder) entries(n *yaml.Node, what string) []entry {
	return d.mergedEntries(n, what, 0)
}

func (d *decoder) mergedEntries(n *yaml.Node, what string, depth int) []entry {
	n = d.resolve(n)
	switch {
	case isNull(n):
		return nil
	case n.Kind != yaml.MappingNode:
		d.fail(n, "%s must be a map of keys and values, not %s", what, describe(n))
		return nil
	case depth > maxMerges:
		d.fail(n, "merge keys are nested more than %d deep", maxMerges)
		return nil
	}
	var own, merged []entry
	seen := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		switch key := d.resolve(pair[0]); {
		case key.Tag == mergeTag:
			for _, source := range d.items(pair[1]) {
				merged = append(merged, d.mergedEntries(source, "what is merged by <<", depth+1)...)
			}
		case key.Kind != yaml.ScalarNode:
			d.fail(key, "a key must be text, not %s", describe(key))
		case seen[key.Value] != nil:
			d.fail(key, "duplicate key %q; the first is on line %d", key.Value, seen[key.Value].Line)
		default:
			seen[key.Value] = key
			own = append(own, entry{key, pair[1]})
		}
	}
	for _, e := range merged {
		if seen[e.key.Value] == nil {
			seen[e.key.Value] = e.key
			own = append(own, e)
		}
	}
	return own
}

// items returns a list's items. Null is an empty list, and anything else a list of one.
func (d *decoder) items(n *yaml.Node) []*yaml.Node {
	n = d.resolve(n)
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	default:
		return []*yaml.Node{n}
	}
}

// keys maps each key to the function that reads its value.
type keys map[string]func(*yaml.Node)

// schema is what a map may contain.
type schema struct {
	// name says what the map is, in messages: "a step".
	name string
	keys keys
	// synonyms maps other tools' keys to the key meant here.
	synonyms map[string]string
	// extensions allows keys that start with "x-", and ignores them.
	extensions bool
	// open ignores every unknown key.
	open bool
}

// fields reads a map by its schema, and returns the key nodes that it knew.
func (d *decoder) fields(n *yaml.Node, s schema) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	for _, e := range d.entries(n, s.name) {
		switch key := e.key.Value; {
		case s.keys[key] != nil:
			found[key] = e.key
			s.keys[key](e.value)
		case s.open, s.extensions && strings.HasPrefix(key, "x-"):
		case s.synonyms[key] != "":
			d.fail(e.key, "unknown key %q in %s; did you mean %q?", key, s.name, s.synonyms[key])
		default:
			d.fail(e.key, "unknown key %q in %s%s", key, s.name, text.Choices(key, slices.Sorted(maps.Keys(s.keys))))
		}
	}
	return found
}

// record is fields for a map that must contain certain keys. A key that is missing
// from a faulty map is most likely the key that was misspelled, and is not noted.
func (d *decoder) record(n *yaml.Node, required []string, s schema) map[string]*yaml.Node {
	before := len(d.problems)
	found := d.fields(n, s)
	for _, key := range required {
		if found[key] == nil && len(d.problems) == before {
			d.fail(n, "%s needs %q", s.name, key)
		}
	}
	return found
}

// isMap reports whether n is a map, or an alias of one.
func isMap(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode || n.Kind == yaml.AliasNode && isMap(n.Alias)
}

// startsWithBraces reports whether n is what YAML makes of an unquoted {{…}}.
func startsWithBraces(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("the text %q", text.Head(n.Value, 40))
	}
}
