package web

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// asking is a workflow whose agent has a question, until it is told yes.
func asking(question string) string {
	return fmt.Sprintf(`
agents:
  a:
    use: command
    command: |
      grep -q 'Yes, do' "$RALPH_PROMPT_FILE" && status=complete || status=blocked
      echo '{"status": "'$status'", "summary": %q}' > "$RALPH_RESULT_FILE"
steps: {id: tidy, agent: a, prompt: Tidy up}`, question)
}

func (s *site) openAsks() []factory.Ask {
	s.t.Helper()
	asks, err := s.factory.Asks(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return asks
}

func TestQuestionsGroupOnlyIfIdentical(t *testing.T) {
	s := newSite(t)
	for i, date := range []string{"2020-01-01", "2026-12-01", "2020-01-01"} {
		s.await(s.run(fmt.Sprint("q", i), asking("May I delete the backups older than "+date+"T00:00:00Z?")), beads.PipelineIsPaused)
	}
	asks := s.openAsks()
	if asks[0].Fingerprint != asks[1].Fingerprint {
		t.Fatal("the questions must share a fingerprint for this test to show anything")
	}
	if groups := factory.GroupAsks(asks); len(groups) != 2 || asks[0].Alike != 1 || asks[1].Alike != 0 {
		t.Errorf("grouped as %+v", groups)
	}

	b := s.visit("asks")
	b.counts(".ask", 2)
	b.click(".ask [data-action=retry]")
	b.sees(".ask .notice", "Type your answer first")

	s.post("asks/q0/answer-alike", `{"action": "retry", "note": "Yes, do"}`)
	s.await("q2", beads.PipelineIsCompleted)
	if left := s.openAsks(); len(left) != 1 || left[0].ID != asks[1].ID {
		t.Errorf("left open: %+v", left)
	}
}

func TestBrowserNamesTasks(t *testing.T) {
	s := newSite(t)
	s.write("prd.json", night["prd.json"])
	s.write(".ralph/workflows/w.yaml", "workspace: worktree\nsteps: [{id: a, run: 'echo x > $RALPH_TASK.txt'}, {id: ok, approve: 'Ship it?'}]")
	s.commit()
	s.post("workflows/w/run", `{"tasks": "prd.json"}`)
	b := s.visit("asks")
	b.counts(".ask", 5)
	b.sees(".ask h2", "T3: Take payments / ok")
	b.click(fmt.Sprintf(".ask a[href='#/pipelines/%s?tab=diff']", s.task("T3").ID))
	b.sees(".diff summary", "T3.txt")
	b.open("pipelines")
	b.sees(".row", "Waits for T1 (Keep a cart)")
	b.open("review")
	b.sees(".entry", "Waits for T1 (Keep a cart)")

	s.post("pipelines/"+s.task("T1").ID+"/cancel", "")
	b.open("pipelines/" + s.task("T2").ID)
	b.sees(".reasons", "aborted")
}

func TestBrowserAnswersOnlyWhatWasShown(t *testing.T) {
	s := newSite(t)
	s.await(s.run("first", stuck), beads.PipelineIsPaused)
	b := s.visit("asks")

	// A draft ends with its Ask.
	b.click(".ask textarea")
	b.press("an old note")
	b.click("[data-action=abort]")
	s.post("asks/first/answer", `{"action": "retry"}`)
	b.await("document.querySelector('.ask textarea').value == '' && !document.querySelector('[data-action=confirm]')")

	// An armed answer takes in no newcomer.
	b.click("[data-action=abort]")
	s.await(s.run("second", stuck), beads.PipelineIsPaused)
	b.counts(".ask", 2)
	b.click("[data-action=confirm]")
	s.await("first", beads.PipelineIsAborted)
	b.counts(".ask", 1)

	// The note follows its Ask to another page.
	b.click(".ask textarea")
	b.press("swordfish")
	b.click(".ask .aside a")
	b.sees(".log", "the door is locked")
	b.await("document.querySelector('.log').getBoundingClientRect().top < innerHeight")
	b.click("[data-action=retry]")
	s.await("second", beads.PipelineIsCompleted)

	// What is typed goes on while its node's siblings are reordered.
	b.eval(`import('./static/dom.js').then(({ h, patch }) => {
		const box = document.body.appendChild(document.createElement('div'));
		const draw = (keys) => patch(box, [...keys].map((key) => h('input', { key, name: key })));
		draw('abc');
		box.lastChild.focus();
		draw('cba');
		window.reordered = [...box.children].map((e) => e.name).join('') + document.activeElement.name;
	})`)
	b.await("window.reordered == 'cbac'")
}

func TestBrowserTeachesOnlyTheAgentsOfAGroup(t *testing.T) {
	s := newSite(t)
	const door = `test -e key || { echo "error: the door is locked"; exit 1; }`
	s.await(s.run("agent", fmt.Sprintf("agents: {a: {use: command, command: '%s; echo x > made'}}\nsteps: {id: a, agent: a, prompt: Go}", door)), beads.PipelineIsPaused)
	s.await(s.run("script", fmt.Sprintf("steps: {id: a, run: '%s'}", door)), beads.PipelineIsPaused)
	b := s.visit("asks")
	b.sees(".ask h2", "2 Asks with one cause")
	b.click("[data-action=done]")
	b.sees(".prompt", "done by hand")
	b.click(".actions button:last-child")

	testkit.Write(t, filepath.Join(s.dir, "key"), "")
	b.click(".ask textarea")
	b.press("The key is under the mat")
	b.click(".ask [type=checkbox]")
	b.click("[data-action=retry]")
	b.sees("#toast", "Answered 2 Asks: retry. The note is kept as a lesson in ")
	s.await("script", beads.PipelineIsCompleted)

	s.await(s.run("ship", "steps: {id: ok, approve: 'Ship it?'}"), beads.PipelineIsPaused)
	b.sees(".ask a[href$='tab=diff']", "See the change")
	s.stop()
	b.click("[data-action=approve]")
	b.sees(".ask .notice", "The factory cannot be reached")
}
