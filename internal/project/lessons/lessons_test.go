package lessons

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bookWith returns a book whose file for all agents has that content, and the file's path.
func bookWith(t *testing.T, content string) (Book, string) {
	t.Helper()
	b := Book{project.Project(t.TempDir())}
	path := b.Project.Path(project.FactoryRules)
	check(t, os.Mkdir(b.Project.Path(".ralph"), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return b, path
}

func forAll(text string) Lesson {
	return Lesson{Audience: Audience{Scope: All}, Text: text, Added: time.Unix(1e9, 0).UTC(), Fingerprint: "0a1b"}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func TestHandWrittenTextIsKept(t *testing.T) {
	given := []Lesson{forAll("One."), forAll("Two:\n\n- a\n  - b\n# c"), forAll("No <!-- lesson x --> in 頁, {{.Name}} -->")}
	for name, original := range map[string]string{
		"plain":      "# Rules\n\n- mine\n",
		"no newline": "mine",
		"CRLF, BOM":  "\xef\xbb\xbf# Rules\r\n\r\nmine  \r\n\r\n",
		"BOM alone":  "\xef\xbb\xbf",
		"Latin-1":    "caf\xe9\n",
		"UTF-16":     "\xff\xfem\x00\r\x00\n\x00",
		"own list":   "## Lessons\n\n- mine <!-- a remark -->\n",
	} {
		t.Run(name, func(t *testing.T) {
			b, path := bookWith(t, original)
			for _, l := range slices.Concat(given, given) {
				_, _, err := b.Add(t.Context(), l)
				check(t, err)
			}
			listed, err := b.List()
			check(t, err)
			if !slices.Equal(listed, given) {
				t.Errorf("listed %q", listed)
			}
			content := contentOf(t, path)
			if !strings.HasPrefix(content, original) || strings.Contains(original, "\r\n") && strings.Count(content, "\n") != strings.Count(content, "\r\n") {
				t.Errorf("the file is %q", content)
			}
			rules, err := prompt.Sources{Project: b.Project}.Rules()
			check(t, err)
			if !strings.Contains(rules, "- One.\n- Two:") || !strings.HasSuffix(rules, "頁, {{.Name}} -->") || strings.Contains(rules, "0a1b") {
				t.Errorf("an agent reads %q", rules)
			}
			for _, l := range given {
				check(t, b.Remove(t.Context(), l))
			}
			if content := contentOf(t, path); content != original {
				t.Errorf("after removal the file is %q", content)
			}
		})
	}
}

func TestEditsAroundLessonsSurvive(t *testing.T) {
	const first = "- Reworded. <!-- lesson 2026-01-31T22:00:00.000Z -->\n"
	b, path := bookWith(t, heading+"\n\n"+first+"\n## Mine\n\n* Be brief.\n")
	if _, added, err := b.Add(t.Context(), forAll("be brief.")); added || err != nil {
		t.Errorf("what is written by hand was added again: %v", err)
	}
	_, _, err := b.Add(t.Context(), forAll("New."))
	check(t, err)
	check(t, b.Remove(t.Context(), forAll("Reworded.")))
	want := heading + "\n\n- New. <!-- lesson 2001-09-09T01:46:40.000Z failure 0a1b -->\n\n## Mine\n\n* Be brief.\n"
	if got := contentOf(t, path); got != want {
		t.Errorf("the file is %q", got)
	}
}

func TestLinkAndModeAreKept(t *testing.T) {
	b, path := bookWith(t, "mine\n")
	target := b.Project.Path("CLAUDE.md")
	check(t, os.Rename(path, target))
	check(t, os.Symlink(target, path))
	_, _, err := b.Add(t.Context(), forAll("New."))
	check(t, err)
	info, err := os.Stat(target)
	check(t, err)
	if info.Mode().Perm() != 0o600 || !strings.Contains(contentOf(t, target), "New.") {
		t.Errorf("the target has mode %v, and is %q", info.Mode(), contentOf(t, target))
	}
}

func TestConcurrentAddsLoseNothing(t *testing.T) {
	b := Book{project.Project(t.TempDir())}
	var adding sync.WaitGroup
	for i := range 40 {
		adding.Go(func() {
			if _, _, err := b.Add(t.Context(), forAll(fmt.Sprint("Lesson ", i%20))); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	if listed, err := b.List(); len(listed) != 20 {
		t.Errorf("%d lessons, %v", len(listed), err)
	}
}

func TestWhatWouldSpoilAPromptIsRefused(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"", " \n", "empty"},
		{"", "a\x1b[2J", "printable"},
		{"", "Mind {{task.title}}", "changes from task to task"},
		{"mine <!-- open", "a", "never closed"},
		{strings.Repeat("x", prompt.MaxFile-1), "a", "would grow past"},
		{"\xff\xfe\x00", "a", "UTF-16"},
	} {
		b, path := bookWith(t, c.file)
		if _, added, err := b.Add(t.Context(), forAll(c.text)); added || err == nil || !strings.Contains(err.Error(), c.want) || contentOf(t, path) != c.file {
			t.Errorf("want an error with %q and the file unchanged; got %v", c.want, err)
		}
	}
}
