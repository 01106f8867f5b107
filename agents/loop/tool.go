package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Tool is something that the model may call. Most are made by [NewTool].
type Tool struct {
	// Name is up to 64 ASCII letters, digits, hyphens and underscores.
	Name        string
	Description string
	// Schema is the JSON Schema of its arguments, which are an object.
	Schema json.RawMessage
	// Run's text goes to the model. So does its error or its panic, and the run
	// goes on. When ctx ends, the run does not wait for it.
	Run func(ctx context.Context, args json.RawMessage) (string, error)

	unfit error
}

// NewTool makes a tool whose arguments are the struct A, and are checked before
// run is called. A field is required unless its json tag has omitempty, and its
// jsonschema tag describes it. If A has no schema, the run fails at its start.
func NewTool[A any](name, description string, run func(context.Context, A) (string, error)) Tool {
	tool := Tool{Name: name, Description: description}
	var schema *jsonschema.Resolved
	tool.Schema, schema, tool.unfit = schemaOf[A]()
	tool.Run = func(ctx context.Context, raw json.RawMessage) (string, error) {
		var loose any
		var args A
		if err := cmp.Or(tool.unfit, json.Unmarshal(raw, &loose)); err != nil {
			return "", err
		}
		if err := cmp.Or(schema.Validate(loose), json.Unmarshal(raw, &args)); err != nil {
			return "", fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
		}
		return run(ctx, args)
	}
	return tool
}

func schemaOf[A any]() (json.RawMessage, *jsonschema.Resolved, error) {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		return nil, nil, err
	}
	if schema.Type != "object" {
		return nil, nil, fmt.Errorf("its arguments are %T, which is no struct", *new(A))
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // OpenAI refuses an object without them.
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := json.Marshal(withoutNull(schema.CloneSchemas()))
	return encoded, resolved, err
}

// withoutNull takes null from the types of slices and pointers, since some
// providers allow only one type. A null is accepted all the same.
func withoutNull(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	for _, property := range s.Properties {
		withoutNull(property)
	}
	withoutNull(s.Items)
	withoutNull(s.AdditionalProperties)
	return s
}

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

type toolbox []Tool

func (b toolbox) names() []string {
	names := make([]string, len(b))
	for i, tool := range b {
		names[i] = tool.Name
	}
	return names
}

// check returns why a provider would refuse these tools.
func (b toolbox) check() error {
	names := b.names()
	for i, tool := range b {
		switch {
		case !toolName.MatchString(tool.Name):
			return fmt.Errorf("the tool name %q is not 1 to 64 ASCII letters, digits, hyphens and underscores", tool.Name)
		case slices.Contains(names[:i], tool.Name):
			return fmt.Errorf("two tools are named %q", tool.Name)
		case tool.unfit != nil:
			return fmt.Errorf("the tool %q has no schema: %w", tool.Name, tool.unfit)
		case tool.Run == nil || !isObject(string(tool.Schema)):
			return fmt.Errorf("the tool %q needs a Run, and a Schema that is a JSON object", tool.Name)
		}
	}
	return nil
}

// answer runs a call. Whatever goes wrong is in the output.
func (b toolbox) answer(ctx context.Context, call Call) Output {
	said, err := b.run(ctx, call)
	if err != nil {
		said = strings.TrimSpace(said + "\nError: " + err.Error())
	}
	if strings.TrimSpace(said) == "" {
		said = "(no output)"
	}
	return Output{CallID: call.ID, Tool: call.Tool, Text: strings.ToValidUTF8(said, "\uFFFD"), Failed: err != nil}
}

func (b toolbox) run(ctx context.Context, call Call) (string, error) {
	i := slices.Index(b.names(), call.Tool)
	if i < 0 {
		return "", fmt.Errorf("there is no tool %q%s", call.Tool, text.Choices(call.Tool, b.names()))
	}
	if !isObject(call.Args) {
		return "", fmt.Errorf("the arguments are not a JSON object: %s", clip(call.Args, 200))
	}

	var said string
	err := errors.New("the tool ended without an answer")
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the tool panicked: %v", cause)
			}
		}()
		said, err = b[i].Run(ctx, json.RawMessage(call.Args))
	}()
	select {
	case <-done:
		return said, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func isObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}
