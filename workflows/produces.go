package workflows

import (
	"encoding/json"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text/shape"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// produces reads entries that are a path, or a path with its JSON Schema.
func (d *decoder) produces(n *yaml.Node, s *draft) {
	for _, item := range d.evidence(n, "produces") {
		var (
			path       string
			jsonSchema json.RawMessage
		)
		readPath := func(n *yaml.Node) {
			path = d.templated(n, "an entry of produces", s)
			if !doublestar.ValidatePattern(template.Fill(path, nil)) {
				d.fail(n, `%q is not a valid glob; put \ before a [ or { that is part of the name`, path)
			} else if alternatives(template.Fill(path, nil)) > maxAlternatives {
				d.fail(n, tooManyAlternatives, path, maxAlternatives)
			}
		}
		if isMap(item) && !startsWithBraces(item) {
			d.record(item, []string{"path"}, schema{name: "an entry of produces", synonyms: map[string]string{"file": "path"}, keys: keys{
				"path":   readPath,
				"schema": func(n *yaml.Node) { jsonSchema = d.jsonSchema(n) },
			}})
		} else {
			readPath(item)
		}
		s.Produces = append(s.Produces, path)
		if jsonSchema != nil {
			if s.Schemas == nil {
				s.Schemas = map[string]json.RawMessage{}
			}
			s.Schemas[path] = jsonSchema
		}
	}
}

// jsonSchema reads a schema that is written in place or in a file. It becomes part
// of the workflow, so that an agent cannot loosen it.
func (d *decoder) jsonSchema(n *yaml.Node) json.RawMessage {
	var (
		value any
		err   error
	)
	if isMap(n) {
		if !d.fits(n) {
			return nil
		}
		err = n.Decode(&value)
	} else if file, ok := d.word(n, "schema"); !ok {
		return nil
	} else {
		value, err = d.readSchema(file)
	}
	var encoded json.RawMessage
	if err == nil {
		encoded, err = json.Marshal(value)
	}
	if err == nil {
		_, err = shape.Compile(encoded)
	}
	if err != nil {
		d.fail(n, "the schema cannot be used: %v", err)
	}
	return encoded
}

// fits counts all that is under n against the bound on expansion, and reports whether the bound is still met.
func (d *decoder) fits(n *yaml.Node) bool {
	for queue := []*yaml.Node{n}; len(queue) > 0 && d.expanded <= maxExpansion; {
		queue = append(queue[1:], d.resolve(queue[0]).Content...)
	}
	return d.expanded <= maxExpansion
}

// readSchema looks in the project, and then beside the workflow.
func (d *decoder) readSchema(file string) (value any, err error) {
	places := []string{file}
	if !filepath.IsAbs(file) {
		places = []string{filepath.Join(d.root, file), filepath.Join(filepath.Dir(d.file), file)}
	}
	var source []byte
	for _, place := range places {
		source, err = readText(nil, place)
		if err == nil {
			if json.Unmarshal(source, &value) == nil {
				return value, nil
			}
			return value, yaml.Unmarshal(source, &value)
		}
	}
	return nil, err
}
