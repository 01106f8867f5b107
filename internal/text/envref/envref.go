// Package envref fills the references that a workflow's env values make to the
// worker's own environment: ${NAME}, and ${NAME:-fallback} for a variable that may be
// unset or empty. $${ stands for a literal ${.
package envref

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// reference also matches a bare "${", so that a malformed one can be refused.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^}]*)?\})?`)

// Check reports a malformed reference in value.
func Check(value string) error {
	_, err := Expand(value, func(string) (string, bool) { return "", true })
	return err
}

// Expand fills value's references from lookup, in one pass. A variable that is
// not set and has no fallback is an error: an empty string in its place could
// turn "${DIR}/build" into "/build".
func Expand(value string, lookup func(name string) (string, bool)) (string, error) {
	var err error
	filled := reference.ReplaceAllStringFunc(value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		parts := reference.FindStringSubmatch(match)
		name := parts[1]
		fallback, optional := strings.CutPrefix(parts[2], ":-")
		found, set := lookup(name)
		switch {
		case name == "":
			err = fmt.Errorf("%q has a malformed reference; write ${NAME} or ${NAME:-fallback}, or $${ for a literal ${", value)
		case optional && found == "":
			return fallback
		case !set:
			err = fmt.Errorf("%s is not set; set it, or write ${%[1]s:-} if it may be empty", name)
		}
		return found
	})
	return filled, err
}

// Overlay returns an environment with some variables added, whose values may refer to it. It leaves out one that cannot be expanded.
func Overlay(env []string, declared map[string]string) []string {
	own := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		own[name] = value
	}
	env = slices.Clone(env)
	for name, value := range declared {
		expanded, err := Expand(value, func(name string) (string, bool) {
			value, set := own[name]
			return value, set
		})
		if err == nil {
			env = append(env, name+"="+expanded)
		}
	}
	return env
}
