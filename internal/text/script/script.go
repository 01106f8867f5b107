// Package script shows a workflow's shell text as a person would type it.
package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/workflows"
)

// nothing is what runs in place of a command that the project does not have.
const nothing = "true"

// indirect is a script that only runs the command in a variable.
var indirect = regexp.MustCompile(`^(?:sh -e?c|eval) "\$\{?(\w+)(?::-` + nothing + `)?\}?"$`)

// Plain returns the project's own command for a script that only runs it, and any other script as it is.
func Plain(script string, project map[string]string) string {
	m := indirect.FindStringSubmatch(strings.TrimSpace(script))
	if m == nil || !strings.HasPrefix(m[1], workflows.ProjectVariable("")) {
		return script
	}
	for field, command := range project {
		if workflows.ProjectVariable(field) == m[1] {
			return command
		}
	}
	return nothing
}

// Checks is [Plain] for a list of checks, less those that stand for a command which the project does not have.
func Checks(scripts []string, project map[string]string) []string {
	var plain []string
	for _, script := range scripts {
		if command := Plain(script, project); command == script || command != nothing {
			plain = append(plain, command)
		}
	}
	return slices.Clip(plain)
}
