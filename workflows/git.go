package workflows

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Git is what a project's configuration says about worktrees and commits. The zero value is the default.
type Git struct {
	// Worktrees is the folder for new worktrees, from the project's root unless it is absolute.
	Worktrees string `json:"worktrees,omitempty"`
	// Subject is the subject of a step's commit, with the fields {{summary}}, {{step}}, {{task}} and {{type}}.
	Subject string `json:"subject,omitempty"`
	// MaxFileMB is the size of the largest file that an agent may commit. Zero means 50.
	MaxFileMB int `json:"max_file_mb,omitempty"`
	// Allow contains globs of files that are committed whatever their size, content or folder.
	Allow []string `json:"allow,omitempty"`
	// NoSubmodules leaves a new worktree's submodules empty.
	NoSubmodules bool `json:"no_submodules,omitempty"`
}

func (d *decoder) git(n *yaml.Node, g *Git) {
	d.fields(n, schema{name: "git", keys: keys{
		"subject":     func(n *yaml.Node) { g.Subject = d.subject(n) },
		"max_file_mb": func(n *yaml.Node) { g.MaxFileMB = d.count(n, "max_file_mb") },
		"allow":       func(n *yaml.Node) { g.Allow = d.globs(n, "allow") },
		"submodules":  func(n *yaml.Node) { g.NoSubmodules = !d.boolean(n, "submodules") },
	}})
}

var (
	subjectFields = []string{"step", "summary", "task", "type"}
	subjectField  = regexp.MustCompile(`\{\{\s*(.*?)\s*\}\}`)
)

// subject returns the template with no space inside its braces.
func (d *decoder) subject(n *yaml.Node) string {
	subject, _ := d.text(n, "subject")
	subject = strings.TrimSpace(subject)
	if strings.Contains(subject, "\n") {
		d.fail(n, "subject must be one line")
	}
	for _, m := range subjectField.FindAllStringSubmatch(subject, -1) {
		if !slices.Contains(subjectFields, m[1]) {
			d.fail(n, "unknown field %q in subject%s", m[1], text.Choices(m[1], subjectFields))
		}
	}
	return subjectField.ReplaceAllString(subject, "{{$1}}")
}
