// Package template finds and fills the {{…}} fields of prompts, approval
// questions and paths. Braces that start with none of the factory's roots,
// such as Go's {{.Name}}, are not fields and stay as they are.
package template

import (
	"regexp"
	"strings"
)

var pattern = regexp.MustCompile(`\{\{\s*((?:inputs|steps|unit|task|config|project)\.[^{}\n]*?|codebaseIndex|retryContext)\s*\}\}`)

// Field is the name between the braces, such as "inputs.goal".
type Field string

// Input returns the NAME of inputs.NAME.
func (f Field) Input() (name string, ok bool) {
	return strings.CutPrefix(string(f), "inputs.")
}

// Step returns the ID and the property of steps.ID.PROPERTY. An id may hold dots.
func (f Field) Step() (id, property string, ok bool) {
	rest, ok := strings.CutPrefix(string(f), "steps.")
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		return rest[:dot], rest[dot+1:], ok
	}
	return rest, "", ok
}

// Fields returns the fields of s, in order.
func Fields(s string) []Field {
	var fields []Field
	for _, m := range pattern.FindAllStringSubmatch(s, -1) {
		fields = append(fields, Field(m[1]))
	}
	return fields
}

// Fill replaces each field of s by its value, in one pass: braces inside a
// value are never filled.
func Fill(s string, values map[string]string) string {
	return pattern.ReplaceAllStringFunc(s, func(match string) string {
		return values[string(Fields(match)[0])]
	})
}
