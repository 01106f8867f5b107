package workflows

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
)

const (
	maxName = 200
	// maxVariable keeps a value within what Linux lets one variable take.
	maxVariable = 100 << 10
)

// scalar returns a value exactly as typed, so that 4.10 stays "4.10".
func (d *decoder) scalar(n *yaml.Node, what string) (value string, ok bool) {
	n = d.resolve(n)
	switch {
	case startsWithBraces(n):
		d.fail(n, "%s", bracesAdvice)
	case n.Kind != yaml.ScalarNode:
		d.fail(n, "%s must be text, not %s; put it in quotes if it is meant as text", what, describe(n))
	case d.startsWithTag(n):
		d.fail(n, "YAML would drop the leading !; put the value in quotes")
	case strings.Contains(n.Value, "\x00"):
		d.fail(n, "%s holds a NUL character", what)
	case isNull(n):
		return "", true
	default:
		return n.Value, true
	}
	return "", false
}

// startsWithTag reports whether n was typed with a leading "!" that is no
// standard tag. The parser forgets a bare tag, which would invert "! grep …".
func (d *decoder) startsWithTag(n *yaml.Node) bool {
	if n.Line < 1 || n.Line > len(d.lines) {
		return false
	}
	rest := d.lines[n.Line-1]
	if !strings.Contains(rest, "!") {
		return false
	}
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	if n.Anchor != "" {
		rest = strings.TrimLeft(strings.TrimPrefix(rest, "&"+n.Anchor), " ")
	}
	return strings.HasPrefix(rest, "!") && !strings.HasPrefix(rest, "!!")
}

// text is scalar for a value that must not be empty.
func (d *decoder) text(n *yaml.Node, what string) (value string, ok bool) {
	value, ok = d.scalar(n, what)
	if ok && strings.TrimSpace(value) == "" {
		d.fail(n, "%s is empty", what)
		return "", false
	}
	return value, ok
}

// word is text that is not prose, where curly quotes can only be a slip.
func (d *decoder) word(n *yaml.Node, what string) (value string, ok bool) {
	value, ok = d.text(n, what)
	if ok && n.Style == 0 && strings.IndexAny(value, "“”‘’") == 0 {
		d.fail(n, "%s", curlyQuoteAdvice)
		return "", false
	}
	return value, ok
}

// name returns the name of a workflow, step or agent, or "" if it is unfit.
func (d *decoder) name(n *yaml.Node, what string) string {
	value, ok := d.word(n, what)
	switch {
	case !ok:
	case len(value) > maxName:
		d.fail(n, "%s is longer than %d bytes", what, maxName)
	case strings.ContainsFunc(value, unicode.IsControl) || value != strings.TrimSpace(value):
		d.fail(n, "%s %q must be one line, with no space around it", what, value)
	default:
		return value
	}
	return ""
}

func (d *decoder) boolean(n *yaml.Node, what string) bool {
	value, ok := d.word(n, what)
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		if ok {
			d.fail(n, "%s must be true or false, not %q", what, value)
		}
	}
	return false
}

// count returns a whole number of at least 1.
func (d *decoder) count(n *yaml.Node, what string) int {
	value, ok := d.word(n, what)
	number, err := strconv.Atoi(value)
	if ok && (err != nil || number < 1) {
		d.fail(n, "%s must be a whole number of at least 1, not %q", what, value)
	}
	return number
}

// duration returns a length of time that is not negative.
func (d *decoder) duration(n *yaml.Node, what string) (length time.Duration, ok bool) {
	value, ok := d.word(n, what)
	if !ok {
		return 0, false
	}
	length, err := time.ParseDuration(value)
	if err == nil && length >= 0 {
		return length, true
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil && number > 0 {
		d.fail(n, "%s needs a unit, as in %ss or %[2]sm", what, value)
	} else {
		d.fail(n, "%s must be a duration such as 500ms, 30s, 10m or 1h30m, not %q", what, value)
	}
	return 0, false
}

// limit is a duration that is more than zero.
func (d *decoder) limit(n *yaml.Node, what string) time.Duration {
	length, ok := d.duration(n, what)
	if ok && length == 0 {
		d.fail(n, "%s must be more than zero", what)
	}
	return length
}

// script returns shell text, which is never templated.
func (d *decoder) script(n *yaml.Node, what string) string {
	value, _ := d.word(n, what)
	if strings.HasPrefix(value, "-") {
		d.fail(n, "%s starts with %q, which is no command; a shell test in [ ] must be in quotes", what, strings.Fields(value)[0])
	}
	d.refuseTemplates(n, value, what)
	return value
}

// scripts returns a list of them, which must not be left blank by mistake.
func (d *decoder) scripts(n *yaml.Node, what string) (scripts []string) {
	for _, item := range d.evidence(n, what) {
		scripts = append(scripts, d.script(item, what))
	}
	return scripts
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (d *decoder) checkVariableName(name located) {
	if !variableName.MatchString(name.value) {
		d.fail(name.node, "%q is not a name for an environment variable; use letters, digits and _", name.value)
	}
}

func (d *decoder) variableNames(n *yaml.Node, what string) []string {
	names := d.words(n, what)
	for _, name := range names {
		d.checkVariableName(name)
	}
	return valuesOf(names)
}

func (d *decoder) env(n *yaml.Node) map[string]string {
	env := map[string]string{}
	for _, e := range d.entries(n, "env") {
		name := e.key.Value
		value, _ := d.scalar(e.value, "env."+name)
		d.checkVariableName(located{name, e.key})
		if err := envref.Check(value); err != nil {
			d.fail(e.value, "env.%s: %v", name, err)
		}
		if len(value) > maxVariable {
			d.fail(e.value, "env.%s is longer than %d KiB", name, maxVariable>>10)
		}
		d.refuseTemplates(e.value, value, "env")
		env[name] = value
	}
	return env
}

// choice returns one of the allowed words, or "" if the value is none of them.
func choice[S ~string](d *decoder, n *yaml.Node, what string, allowed ...S) S {
	value, ok := d.word(n, what)
	if slices.Contains(allowed, S(value)) {
		return S(value)
	}
	if ok {
		d.fail(n, "unknown %s %q%s", what, value, text.Choices(value, allowed))
	}
	return ""
}

// words returns a list of words, with their positions.
func (d *decoder) words(n *yaml.Node, what string) []located {
	var words []located
	for _, item := range d.items(n) {
		if word, ok := d.word(item, "an entry of "+what); ok {
			words = append(words, located{word, item})
		}
	}
	return words
}

func valuesOf(all []located) (values []string) {
	for _, l := range all {
		values = append(values, l.value)
	}
	return values
}
