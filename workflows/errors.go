package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Error is one problem. Line and Column count from 1, and are zero for a
// problem with a whole file. File is empty for a problem that lies in no file.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

func (e Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	default:
		return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
	}
}

// Errors is every problem that a load found. It prints as one line for each.
type Errors []Error

func (es Errors) Error() string {
	lines := make([]string, len(es))
	for i, e := range es {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// inOrder sorts one file's problems by position, and drops the repeats that
// come from an anchor used more than once.
func (es Errors) inOrder() Errors {
	slices.SortFunc(es, func(a, b Error) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(es)
}
