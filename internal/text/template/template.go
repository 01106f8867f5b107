// Package template finds and fills the {{…}} fields of prompts, approval
// questions and paths. Braces that start with none of the factory's roots,
// such as Go's {{.Name}}, are not fields and stay as they are.
package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

var pattern = regexp.MustCompile(`\{\{\s*((?:inputs|steps|unit|task|config|project)\.[^{}\n]*?|pipeline\.(?:id|slug|changes)|codebaseIndex|retryContext)\s*\}\}`)

// Properties lists what may follow the roots whose fields are fixed.
var Properties = map[string][]string{
	"config":  {"language", "packageManager", "testingFramework", "qualityCheck", "testCommand", "installCommand", "fileNaming"},
	"project": {"rules"},
	"task":    {"id", "title", "description", "prdReference", "prdContent", "touches", "hints", "source"},
	"unit":    {"id", "description", "allowed_directories"},
}

// The fields that only a worker can fill, when an attempt starts.
const (
	Rules         Field = "project.rules"
	CodebaseIndex Field = "codebaseIndex"
	RetryContext  Field = "retryContext"
	Changes       Field = "pipeline.changes"
)

// Late reports whether f is a field that only a worker can fill.
func (f Field) Late() bool {
	return f == Rules || f == CodebaseIndex || f == RetryContext || f == Changes
}

// Field is the name between the braces, such as "inputs.goal".
type Field string

// Root returns what stands before the first dot, and what after.
func (f Field) Root() (root, property string) {
	root, property, _ = strings.Cut(string(f), ".")
	return root, property
}

// Check refuses an unknown property of a root whose fields are fixed.
func (f Field) Check() error {
	root, property := f.Root()
	if known, fixed := Properties[root]; fixed && !slices.Contains(known, property) {
		return fmt.Errorf("{{%s}}: unknown field %q%s", f, property, text.Choices(property, known))
	}
	return nil
}

// Input returns the NAME of inputs.NAME.
func (f Field) Input() (name string, ok bool) {
	return strings.CutPrefix(string(f), "inputs.")
}

// Step returns the ID and the property of steps.ID.PROPERTY. An id may contain dots.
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

// Uses reports whether s has a field under that root.
func Uses(s, root string) bool {
	return slices.ContainsFunc(Fields(s), func(f Field) bool {
		own, _ := f.Root()
		return own == root
	})
}

// Fill replaces each field of s by its value, in one pass: braces inside a
// value are never filled.
func Fill(s string, values map[string]string) string {
	return pattern.ReplaceAllStringFunc(s, func(match string) string {
		return values[string(Fields(match)[0])]
	})
}
