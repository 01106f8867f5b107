// Package shape checks JSON against a JSON Schema. It loads no other schema.
package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Compile returns a function that checks a JSON document against schema.
func Compile(schema json.RawMessage) (check func(document []byte) error, err error) {
	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema, &parsed); err != nil && strings.HasSuffix(err.Error(), "unmarshaled into an int") {
		return nil, errors.New("a count such as minItems must be a whole number, without quotes")
	} else if err != nil {
		return nil, err
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return func(document []byte) error {
		var value any
		if err := json.Unmarshal(bytes.TrimPrefix(document, []byte("\uFEFF")), &value); err != nil {
			return fmt.Errorf("it is not valid JSON: %w", err)
		}
		return resolved.Validate(value)
	}, nil
}
