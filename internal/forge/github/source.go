package github

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// scheme starts the name of a source of issues.
const scheme = "github"

// sourcePattern matches what follows "github:": a repository, numbers, or both.
var sourcePattern = regexp.MustCompile(`^((?:[\w.-]+(?::\d+)?/)?\w[\w.-]*/[\w.-]+)?(?:(?:^#?|#)([1-9]\d{0,8}(?:, ?#?[1-9]\d{0,8})*))?$`)

// IsSource reports whether a name is meant for GitHub's issues.
func IsSource(name string) bool { return name == scheme || strings.HasPrefix(name, scheme+":") }

// ParseSource reads a name for which [IsSource] holds.
func ParseSource(name string) (q forge.Query, _ error) {
	if name == scheme {
		return q, nil
	}
	m := sourcePattern.FindStringSubmatch(strings.TrimPrefix(name, scheme+":"))
	if m == nil || m[0] == "" {
		return q, fmt.Errorf("%q names no issues; write github, github:OWNER/REPO, github:12,15 or github:OWNER/REPO#12,15", name)
	}
	q.Repository = m[1]
	for _, digits := range strings.FieldsFunc(m[2], func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(digits) // The pattern has bounded it.
		q.Numbers = append(q.Numbers, number)
	}
	return q, nil
}
