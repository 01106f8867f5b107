package web

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// night has six tasks. T2 is built on T1, T3 has a question, and T5 and T6 add to the end of one file.
var night = map[string]string{
	"prd.json": `{"userStories": [
		{"id": "T1", "title": "Keep a cart", "description": "A shopper can keep items in a cart.", "dependsOn": []},
		{"id": "T2", "title": "Add up the <b>total</b>", "dependsOn": ["T1"]},
		{"id": "T3", "title": "Take payments", "dependsOn": []},
		{"id": "T4", "title": "Show a banner", "dependsOn": []},
		{"id": "T5", "title": "Link to the help", "dependsOn": []},
		{"id": "T6", "title": "Link to the terms", "dependsOn": []}]}`,
	"menu.txt": "home\n",
	"check.sh": "! grep -q '^<<<<' menu.txt",
	"agent.sh": `told() { grep -q "$1" "$RALPH_PROMPT_FILE"; }
say() { echo "{\"status\": \"$1\", \"summary\": \"$2\"}" > "$RALPH_RESULT_FILE"; exit; }
if grep -q '^<<<<' menu.txt; then printf 'home\nT5\nT6\n' > menu.txt; say complete "Kept both links."; fi
case $RALPH_TASK in
T2) test -e T1.txt; if told 'T2.txt, line 2:' && told 'Round to cents' && told 'Mind the tax'; then how=rounded; fi; printf 'total\n%s\n' "${how:-raw}" > T2.txt ;;
T3) told 'Use invoices' || say blocked "Which provider?"; echo invoices > T3.txt ;;
T5|T6) echo $RALPH_TASK >> menu.txt ;;
*) echo made > $RALPH_TASK.txt ;;
esac
say complete "Did $RALPH_TASK <img src=x class=planted>."`,
	".ralph/workflows/shop.yaml": `workspace: worktree
agents: {a: {use: command, command: sh -e agent.sh}}
steps: {id: develop, agent: a, prompt: 'Do {{task.id}}', verify: sh -e check.sh}`,
}

func (s *site) task(id string) factory.Pipeline {
	s.t.Helper()
	all, err := s.factory.Pipelines(s.t.Context())
	i := slices.IndexFunc(all, func(p factory.Pipeline) bool { return p.Task == id })
	if err != nil || i < 0 {
		s.t.Fatalf("the task %s has no pipeline: %v", id, err)
	}
	return all[i]
}

func (s *site) awaitLanding(want beads.Landing, tasks ...string) {
	s.t.Helper()
	for _, id := range tasks {
		testkit.Await(s.t, id+" to be "+string(want), func() bool {
			p := s.task(id)
			return p.Landing == want && !p.Ended.IsZero()
		})
	}
}

func TestBrowserTakesANightToMain(t *testing.T) {
	for name, width := range map[string]int64{"desktop": 1280, "phone": 360} {
		t.Run(name, func(t *testing.T) { morning(t, width) })
	}
}

func morning(t *testing.T, width int64) {
	s := newSite(t)
	for name, content := range night {
		s.write(name, content)
	}
	s.commit()
	b := s.visit("start?workflow=shop")
	b.do(chromedp.EmulateViewport(width, 800))
	fits := func() {
		t.Helper()
		if b.eval(fmt.Sprintf("document.documentElement.scrollWidth > %d || Boolean(document.querySelector('.planted'))", width)) != "false" {
			t.Errorf("%s is wider than the screen, or shows text as markup", b.eval("location.hash"))
		}
	}
	review := func(task string) {
		t.Helper()
		b.click("nav a[href='#/review']")
		b.click(fmt.Sprintf(".entry[href='#/review/%s']", s.task(task).ID))
		b.sees(".account", "Did "+task)
	}
	b.sees("h2", "shop")
	b.await("document.querySelector('[name=tasks]').value == 'prd.json'")
	fits()
	b.click("[data-action=start]")
	b.counts("a.row", 6)
	s.awaitLanding(beads.Ready, "T1", "T2", "T4", "T5", "T6")

	b.open("pipelines?q=payments")
	b.counts("a.row", 1)
	b.click("nav a[href='#/review']")
	b.sees(".entry", "Add up the <b>total</b>")
	fits()
	b.click(".entry:has(.flag.paused)")
	b.sees(".ask h2", "Take payments")
	b.click(".ask textarea")
	b.press("Use invoices")
	b.click("[data-action=retry]")

	review("T1")
	b.click("[data-action=discard]")
	b.sees(".decision li", "T2")
	b.sees("[data-action=confirm]", "Discard 2 pipelines")

	review("T2")
	b.counts(".diff details", 1) // T1's file is no part of it.
	b.click(".line[data-after='2'] .add")
	b.await("document.activeElement.matches('.comment textarea')")
	b.press("Round to cents")
	b.click("[data-action=revise]")
	b.await("document.activeElement.matches('.decision textarea')")
	b.press("Mind the tax")
	fits()
	b.click("[data-action=confirm]")
	b.sees(".line.added", "rounded")
	b.counts(".comment", 0)

	review("T4")
	b.click("[data-action=discard]")
	b.click("[data-action=confirm]")
	b.sees(".heading .badge", "Discarded")

	review("T5")
	b.click("[data-action=merge]")
	b.click("[data-action=confirm]")
	b.sees(".heading .badge", "Merged")

	s.awaitLanding(beads.Ready, "T2", "T3")
	b.click("nav a[href='#/review']")
	b.counts(".entry", 4)
	b.click("[data-action=merge-all]")
	b.click("[data-action=confirm]")
	s.awaitLanding(beads.Merged, "T1", "T2", "T3", "T6")
	b.sees(".empty", "Nothing waits to be merged")

	const want = "T1.txt T2.txt T3.txt made total rounded invoices home T5 T6 1"
	got := s.shell("sh -e check.sh; git ls-files 'T*'; git show main:T1.txt main:T2.txt main:T3.txt main:menu.txt; git worktree list | wc -l")
	if strings.Join(strings.Fields(got), " ") != want {
		t.Errorf("main and the count of worktrees:\n%s", got)
	}
}

func TestBrowserMergesNothingThatIsBuiltOnARevision(t *testing.T) {
	s := newSite(t)
	s.write("prd.json", `{"userStories": [{"id": "A", "title": "Greet", "dependsOn": []},
		{"id": "B", "title": "Wave", "dependsOn": ["A"]}, {"id": "C", "title": "Bow", "dependsOn": []}]}`)
	s.write(".ralph/workflows/w.yaml", `workspace: worktree
steps: {id: a, run: 'test -z "$RALPH_DIAGNOSTICS_FILE" || sleep 600; echo x > $RALPH_TASK.txt', verify: 'true'}`)
	s.commit()
	s.post("workflows/w/run", `{"tasks": "prd.json"}`)
	s.awaitLanding(beads.Ready, "A", "B", "C")
	s.post("pipelines/"+s.task("A").ID+"/revise", `{"note": "Again"}`)

	b := s.visit("review")
	b.click("[data-action=merge-all]")
	b.sees(".form li", "B: Wave – it is built on A: Greet")
	b.click("[data-action=confirm]")
	s.awaitLanding(beads.Merged, "C")
	s.awaitLanding(beads.Ready, "B")
}

func TestMergingSeveralSaysWhyNot(t *testing.T) {
	s := newSite(t)
	s.commit()
	s.run("long", "workspace: worktree\n"+endless)
	mustContain(t, s.call(http.StatusBadRequest, http.MethodPost, "/api/v1/merge", "{}"), "must name the pipelines")
	s.call(http.StatusConflict, http.MethodPost, "/api/v1/merge", `{"pipelines": ["long"]}`)
	s.call(http.StatusNotFound, http.MethodGet, "/api/v1/reviews/nothing", "")
}

func TestBrowserInterrupts(t *testing.T) {
	s := newSite(t)
	s.run("w", `agents: {a: {use: command, command: 'grep -q "Go left" "$RALPH_PROMPT_FILE" || { echo yes > begun; sleep 600; }; echo left > way'}}
steps: {id: walk, agent: a, prompt: Go, produces: way}`)
	testkit.Await(t, "the agent", func() bool { return testkit.Read(filepath.Join(s.dir, "begun")) != "" })
	b := s.visit("pipelines/w")
	b.click("[data-action=interrupt]")
	b.await("document.activeElement.matches('.form textarea')")
	b.press("Go left")
	b.click("[data-action=confirm]")
	b.sees(".heading .badge", "Completed")
	b.sees("td", "Interrupted")
}
