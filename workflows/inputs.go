package workflows

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// inputName admits what can become part of a shell variable's name.
var inputName = regexp.MustCompile(`^\w[\w-]*$`)

// inputs reads the declared inputs and gives each its value.
func (d *decoder) inputs(n *yaml.Node, opts Options) map[string]Input {
	inputs := map[string]Input{}
	variables := map[string]string{}
	for _, e := range d.entries(n, "inputs") {
		name := e.key.Value
		if !inputName.MatchString(name) {
			d.fail(e.key, "the input %q must be named with ASCII letters, digits, - and _", name)
		}
		variable := InputVariable(name)
		if other, taken := variables[variable]; taken {
			d.fail(e.key, "the inputs %q and %q would both be $%s", other, name, variable)
		}
		variables[variable] = name
		inputs[name] = d.input(e, opts)
	}
	return inputs
}

func (d *decoder) input(e entry, opts Options) Input {
	var (
		name     = e.key.Value
		input    Input
		required bool
	)
	found := d.fields(e.value, schema{
		name: "an input",
		keys: keys{
			"required":    func(n *yaml.Node) { required = d.boolean(n, "required") },
			"default":     func(n *yaml.Node) { input.Value, _ = d.scalar(n, "default") },
			"description": func(n *yaml.Node) { d.scalar(n, "description") },
		},
	})
	if value, given := opts.Inputs[name]; given {
		input = Input{Value: value, Given: true}
	}
	switch {
	case required && !input.Given && found["default"] == nil && !opts.AllowMissingInputs:
		d.fail(e.key, "the input %q is required; give it with --set %s=VALUE", name, name)
	case len(input.Value) > maxVariable:
		d.fail(e.key, "the input %q is longer than %d KiB; pass the path of a file instead", name, maxVariable>>10)
	case !utf8.ValidString(input.Value) || strings.Contains(input.Value, "\x00"):
		d.fail(e.key, "the value of the input %q is not UTF-8 text", name)
	}
	return input
}
