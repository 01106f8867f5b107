package gitflow

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestSubjects(t *testing.T) {
	agent, script := workflows.Step{ID: "build", Agent: "a"}, workflows.Step{ID: "fmt", Run: "Make fmt"}
	for _, c := range []struct {
		step                         workflows.Step
		summary, plain, conventional string
	}{
		{agent, "Added loans.\nMore.", "build: Added loans.", "feat: added loans"},
		{agent, "Fixed the date", "build: Fixed the date", "fix: fixed the date"},
		{agent, "docs(api): Say why", "docs(api): Say why", "docs(api): say why"},
		{agent, "loans: Élan", "loans: Élan", "feat: élan"},
		{agent, "", "build", "feat: build"},
		{script, "printed", "fmt: Make fmt", "chore: run fmt"},
	} {
		say := wordsOf(&protocol.Job{Step: c.step}, c.summary, "")
		plain, _ := say.plain()
		conventional, _ := say.conventional()
		if plain != c.plain || conventional != c.conventional {
			t.Errorf("%q gives %q and %q", c.summary, plain, conventional)
		}
	}
}

func TestConventionalMessageHasNoLongLine(t *testing.T) {
	long := strings.Repeat("word ", 60)
	subject, body := wordsOf(&protocol.Job{Step: workflows.Step{ID: "s", Agent: "a"}}, long+"end", "").conventional()
	for line := range strings.Lines(subject + "\n" + body) {
		if len(line) > 100 {
			t.Errorf("too long: %s", line)
		}
	}
	if !strings.HasSuffix(body, "end") {
		t.Errorf("the body lacks what the subject had no room for: %s", body)
	}
}
