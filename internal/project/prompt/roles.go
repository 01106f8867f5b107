package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const rolesPreface = "Look at the work as each of these would, where it bears on the task. They are points of view, not a script: do not write them out."

// role is a point of view. With no phases it takes part in all.
type role struct {
	name, text string
	phases     []string
}

var (
	roleChange = regexp.MustCompile(`(?im)^#{2,3} *(add|override|disable) *: *(.*?) *$`)
	roleName   = regexp.MustCompile(`(?m)^## (.*)$`)
	phasesLine = regexp.MustCompile(`(?im)^[-* ]*phases?[*]*:[* ]*(.*)$`)
)

func newRole(name, body string) (role, error) {
	r := role{name: name, text: strings.TrimSpace(phasesLine.ReplaceAllString(body, ""))}
	if m := phasesLine.FindStringSubmatch(body); m != nil {
		for _, word := range text.Words(m[1]) {
			switch phase := strings.ToLower(word); {
			case slices.Contains(workflows.Phases(), phase):
				r.phases = append(r.phases, phase)
			case phase != "all" && phase != "and":
				return r, fmt.Errorf("the role %s has the unknown phase %q%s", name, phase, text.Choices(phase, workflows.Phases()))
			}
		}
	}
	return r, nil
}

// sections cuts a text at the lines that match, and returns what stands before
// the first, and each match's groups with what follows it last.
func sections(content string, heading *regexp.Regexp) (preface string, all [][]string) {
	bodies := heading.Split(content, -1)
	for i, m := range heading.FindAllStringSubmatch(content, -1) {
		all = append(all, append(m[1:], bodies[i+1]))
	}
	return bodies[0], all
}

// Roles returns the text of that layer, with the roles that take part in a phase, or all roles if phase is "".
func (s Sources) Roles(phase string) (string, error) {
	var standard, added []role
	_, all := sections(builtInText("roles"), roleName)
	for _, section := range all {
		r, _ := newRole(section[0], section[1]) // A test checks them.
		standard = append(standard, r)
	}
	content, err := s.read(promptFile("roles"), Stable)
	if err != nil {
		return "", err
	}
	preface, changes := sections(content, roleChange)
	for _, change := range changes {
		standard, added, err = changeRoles(standard, added, strings.ToLower(change[0]), change[1], change[2])
		if err != nil {
			return "", fmt.Errorf("%s: %w", promptFile("roles"), err)
		}
	}
	return extend(paragraphs(rolesPreface, listRoles(standard, phase)), paragraphs(preface, listRoles(added, phase))), nil
}

// changeRoles applies one of the project's sections. An override stands among the additions.
func changeRoles(standard, added []role, verb, name, body string) (_, _ []role, err error) {
	r, err := newRole(name, body)
	if err != nil {
		return nil, nil, err
	}
	key := func(name string) string { return strings.Join(text.Words(name), "") }
	i := slices.IndexFunc(standard, func(known role) bool { return key(known.name) == key(name) })
	switch {
	case verb == "add" && i >= 0:
		return nil, nil, fmt.Errorf(`the role %s exists; use "## Override:"`, name)
	case verb == "add":
		return standard, append(added, r), nil
	case i < 0:
		var names []string
		for _, known := range standard {
			names = append(names, known.name)
		}
		return nil, nil, fmt.Errorf("there is no role %q to %s%s", name, verb, text.Choices(name, names))
	case verb == "override":
		if !phasesLine.MatchString(body) {
			r.phases = standard[i].phases
		}
		added = append(added, r)
	}
	return slices.Delete(standard, i, i+1), added, nil
}

func listRoles(roles []role, phase string) string {
	var listed []string
	for _, r := range roles {
		switch {
		case phase == "" && len(r.phases) > 0:
			listed = append(listed, fmt.Sprintf("## %s\nPhases: %s\n%s", r.name, text.List(r.phases), r.text))
		case len(r.phases) == 0 || slices.Contains(r.phases, phase):
			listed = append(listed, fmt.Sprintf("## %s\n%s", r.name, r.text))
		}
	}
	return paragraphs(listed...)
}
