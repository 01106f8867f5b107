package prompt

import (
	"strings"
	"testing"
)

func TestEachBuiltInRoleHasPhases(t *testing.T) {
	_, all := sections(builtInText("roles"), roleName)
	for _, section := range all {
		if r, err := newRole(section[0], section[1]); err != nil || len(r.phases) == 0 || r.text == "" {
			t.Errorf("%+v: %v", r, err)
		}
	}
	if len(all) != 9 {
		t.Errorf("there are %d roles", len(all))
	}
}

func TestRolesCanBeChanged(t *testing.T) {
	const changes = `Ours come last.

## Disable: technical-lead
## override: SECURITY
Think of card numbers.

### Add: Lawyer
- **Phases:** plan and release
Mind the licences.

## Add: Translator
Mind the words.
`
	for name, content := range map[string]string{"LF": changes, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(changes, "\n", "\r\n")} {
		s := sourcesWith(t, map[string]string{"docs/prompts/roles.md": content})
		release, err := s.Roles("release")
		if err != nil {
			t.Fatal(err)
		}
		standard, ours, _ := strings.Cut(release, extensionsLine)
		expect(t, name, headings(standard, "##"), "DevOps")
		expect(t, name, ours, "\n\nOurs come last.\n\n## SECURITY\nThink of card numbers.\n\n## Lawyer\nMind the licences.\n\n## Translator\nMind the words.")
		test, _ := s.Roles("test")
		expect(t, name, headings(test, "##"), "UX designer, Test engineer, Translator")
	}
}

func FuzzRoles(f *testing.F) {
	f.Add("Ours.\n## Disable: security\n### Add: Lawyer\n- **Phases:** plan and release\nMind.\n## override: DevOps\n")
	f.Add("##add:\n##add:")
	f.Fuzz(func(t *testing.T, changes string) {
		s := sourcesWith(t, map[string]string{"docs/prompts/roles.md": changes})
		all, err := s.Roles("")
		if err != nil {
			return
		}
		if one, err := s.Roles("plan"); err != nil || len(one) > len(all) || !strings.HasPrefix(one, rolesPreface) {
			t.Fatalf("for one phase: %v\n%s", err, one)
		}
	})
}
