package tasks

import (
	"strings"
	"testing"
)

func TestPRDSection(t *testing.T) {
	const (
		signup = "### 3.1 Sign-up\n\nBy mail."
		login  = "### 3.2. Login\n\n```\n## 9 Not a heading\n```\n\n#### Errors\n\nVague.\n\n### 3.2.1 Lockout\n\nAfter five."
		export = "### **3.20** Export\n\nAs CSV."
		speed  = "## §4 Speed\n\nFast."
		users  = "## 3 Users\n\n" + signup + "\n\n" + login + "\n\n" + export
	)
	for name, save := range savings {
		path := write(t, "PRD.md", save("# Shop\n\n"+users+"\n\n"+speed+"\n"))
		for reference, want := range map[string]string{
			"": "", "none": "", "§3.2": login, "3.2": login, "Section 3.2": login, "PRD § 3.2 (step 1, 2)": login, "login": login,
			"§3.20": export, "§3": users, "§3, §3.1": users, "§3.1 Sign-up, in 2 steps": signup,
			"§4 and 3.1": speed + "\n\n" + signup, "§3.1 §4": signup + "\n\n" + speed, "§§3.1–3.2": signup + "\n\n" + login,
		} {
			if got, err := PRDSection(path, reference); got != want || err != nil {
				t.Errorf("%s, %q: got %q, %v; want %q", name, reference, got, err, want)
			}
		}
		for reference, want := range map[string]string{
			"§3.1, §9": `has no section "9"; it has 3, 3.1, 3.2, 3.2.1, 3.20, 4`, "Logout": `has no section "logout"`, "§4-3": "3 comes before 4",
		} {
			if _, err := PRDSection(path, reference); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %q: got %v, want %s", name, reference, err, want)
			}
		}
	}
	if _, err := PRDSection("missing.md", "§1"); err == nil || !strings.Contains(err.Error(), "missing.md") {
		t.Errorf("without the file: %v", err)
	}
}
