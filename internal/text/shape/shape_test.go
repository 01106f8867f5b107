package shape

import (
	"strings"
	"testing"
)

// fails reports whether err mentions want, or is nil if want is "".
func fails(err error, want string) bool {
	if err == nil {
		return want == ""
	}
	return want != "" && strings.Contains(err.Error(), want)
}

func TestDocuments(t *testing.T) {
	check, err := Compile([]byte(`{"type": "object", "required": ["n"], "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	for document, want := range map[string]string{
		`{"n": 1}`:               "",
		"\uFEFF{\"n\": 1.0}\r\n": "",
		`{}`:                     "required",
		`{"n": "1"}`:             "integer",
		`{"n": 1`:                "not valid JSON",
		"":                       "not valid JSON",
	} {
		if err := check([]byte(document)); !fails(err, want) {
			t.Errorf("%q gave %v, want %q", document, err, want)
		}
	}
}

func TestFaultySchemas(t *testing.T) {
	for schema, want := range map[string]string{
		`{"minItems": "2"}`:              "must be a whole number",
		`{"pattern": "("}`:               "pattern",
		`{"$ref": "#/$defs/missing"}`:    "missing",
		`{"$ref": "file:///other.json"}`: "other.json",
	} {
		if _, err := Compile([]byte(schema)); !fails(err, want) {
			t.Errorf("%s gave %v, want %q", schema, err, want)
		}
	}
}
