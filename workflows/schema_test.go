package workflows

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/text/shape"
)

// stranger is a word that the loader answers with all that it would have taken.
const stranger = "zzzzzzzzzzzz"

var expected = regexp.MustCompile(stranger + `".*; expected one of (.*)`)

// prober walks a schema, and puts the stranger in each place that has a fixed set of keys or values.
type prober struct {
	t    *testing.T
	defs map[string]*jsonschema.Schema
	load func(t *testing.T, document string) error
}

// walk takes a function that makes a whole document of a value for s.
func (p prober) walk(s *jsonschema.Schema, place func(any) any) {
	if s == nil {
		return
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		p.walk(p.defs[name], place)
	}
	for _, option := range s.AnyOf {
		p.walk(option, place)
	}
	p.walk(s.Items, func(v any) any { return place([]any{v}) })
	p.walk(s.AdditionalProperties, func(v any) any { return place(map[string]any{"name": v}) })
	for key, property := range s.Properties {
		if property.Description == "" {
			p.t.Errorf("%s has no description", key)
		}
		p.walk(property, func(v any) any { return place(map[string]any{key: v}) })
	}
	if len(s.Properties) > 0 {
		p.compare(place(map[string]any{stranger: 1}), slices.Collect(maps.Keys(s.Properties)))
	}
	if len(s.Enum) > 0 {
		var values []string
		for _, value := range s.Enum {
			values = append(values, value.(string))
		}
		p.compare(place(stranger), values)
	}
}

func (p prober) compare(document any, inSchema []string) {
	source, _ := json.Marshal(document)
	var inLoader []string
	if err := p.load(p.t, string(source)); err != nil && expected.MatchString(err.Error()) {
		inLoader = regexp.MustCompile(`, | or | and `).Split(expected.FindStringSubmatch(err.Error())[1], -1)
	}
	slices.Sort(inSchema)
	slices.Sort(inLoader)
	if !slices.Equal(inLoader, inSchema) {
		p.t.Errorf("at %s\nthe loader takes %v\nthe schema has  %v", source, inLoader, inSchema)
	}
}

func TestSchemasHaveTheLoadersKeysAndValues(t *testing.T) {
	for name, load := range map[string]func(*testing.T, string) error{
		"workflow": func(t *testing.T, document string) error { _, err := load(t, document, "", nil); return err },
		"config":   func(t *testing.T, document string) error { _, err := load(t, "", document, nil); return err },
	} {
		t.Run(name, func(t *testing.T) {
			var s jsonschema.Schema
			if err := json.Unmarshal([]byte(testkit.Read("../schema/"+name+".json")), &s); err != nil {
				t.Fatal(err)
			}
			prober{t, s.Defs, load}.walk(&s, func(v any) any { return v })
		})
	}
}

func fitsSchema(t *testing.T, name, source string) error {
	t.Helper()
	check, err := shape.Compile([]byte(testkit.Read("../schema/" + name + ".json")))
	if err != nil {
		t.Fatal(err)
	}
	var value any
	if err := yaml.Unmarshal([]byte(source), &value); err != nil {
		t.Fatal(err)
	}
	document, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return check(document)
}

// shipped returns the examples and the built-in workflows, by their paths.
func shipped(t testing.TB) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, pattern := range []string{"../examples/*/*.yaml", "../internal/project/builtin/workflows/*.yaml"} {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Fatal("nothing matches", pattern)
		}
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			sources[file] = string(source)
		}
	}
	return sources
}

func TestSchemasTakeWhatLoads(t *testing.T) {
	sources := shipped(t)
	sources["the sample"] = sample
	for name, source := range sources {
		if err := fitsSchema(t, "workflow", source); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, source := range []string{"", sampleConfig} {
		if err := fitsSchema(t, "config", source); err != nil {
			t.Error(err)
		}
	}
	for _, step := range []string{"{id: a}", "{id: a, run: x, approve: y}", "{id: a, run: x, timeuot: 1s}", "{id: a, run: x, timeout: 30}"} {
		if fitsSchema(t, "workflow", "steps: "+step) == nil {
			t.Error("the schema takes", step)
		}
	}
}
