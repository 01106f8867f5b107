package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ralphfactory/ralph-factory/beads"
)

func TestBrowserAnswersAFailure(t *testing.T) {
	s := newSite(t)
	b := s.visit("asks")
	b.sees(".empty", "Nothing needs you")
	b.eval("window.neverReloaded = true")

	id := s.run("door", stuck)
	b.sees(".ask .quote", "the door is locked")
	b.click(".ask textarea")
	b.press("Say sword")
	// Typing goes on undisturbed while the page changes.
	s.run("other", "steps: {id: ship, approve: 'Ship it?'}")
	b.sees("nav .count", "2")
	b.press("fish")
	b.click(".ask [data-action=retry]")
	b.sees("#toast", "Answered door / build: retry")

	b.click("nav a")
	b.click(".row[data-state=completed]")
	b.sees(".crumbs", id)
	b.sees(".heading .badge", "Completed")
	b.await("document.querySelectorAll('.node.done').length == 3 && document.querySelectorAll('.bar.failed').length == 2")
	b.await("window.neverReloaded")
}

func TestBrowserAnswersByKeyboardAndOutlivesARestart(t *testing.T) {
	s := newSite(t)
	b := s.visit("pipelines")
	b.sees(".empty", "No pipelines yet")
	s.stop()
	b.sees(".live", "Offline")
	s.await(s.run("release", "steps: {id: ship, approve: 'Ship it?'}"), beads.PipelineIsPaused)
	s.restart()
	b.sees(".row", "Ship it?")

	b.press("j" + kb.Enter)
	b.sees(".ask", "Ship it?")
	b.press("ga")
	b.sees("h1", "Asks")
	b.press("j" + kb.Tab + kb.Tab + kb.Tab + "go ahead" + kb.Tab + kb.Enter)
	s.await("release", beads.PipelineIsCompleted)
	mustContain(t, s.get("/api/v1/pipelines/release"), `"output":"go ahead"`)
}

func TestBrowserAnswersAGroup(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"a", "b", "c"} {
		s.await(s.run(name, stuck), beads.PipelineIsPaused)
	}
	b := s.visit("pipelines/a")
	b.click("[data-action=abort]")
	b.sees(".prompt", "ends for good")
	b.click("[data-action=confirm]")
	b.sees(".heading .badge", "Aborted")

	b.press("ga")
	b.sees(".ask h2", "2 Asks with one cause")
	b.click(".ask [type=checkbox]")
	b.click("[data-action=retry]")
	b.sees(".ask .notice", "a lesson is made of the note")
	b.click(".ask [type=checkbox]")
	b.click("[data-action=reassign]")
	b.sees(".ask select", "spare")
	b.await("document.querySelector('.ask select').value == 'spare'")
	b.sees(".ask option:last-child", "(not installed)")
	b.click("[data-action=confirm]")
	b.sees(".empty", "Nothing needs you")
	s.await("b", beads.PipelineIsCompleted)
	s.await("c", beads.PipelineIsCompleted)
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror="window.ran=1" class=planted><script>window.ran=1</script>`
	s := newSite(t)
	s.commit()
	b := s.visit("asks")
	b.sees(".empty", "Nothing needs you")
	id := s.run("w", fmt.Sprintf(`
workspace: worktree
env: {MARKUP: %q}
agents: {a: {use: command, command: 'echo "$MARKUP" | tee "<b class=planted>.html"; exit 1'}}
steps: {id: build, agent: a, prompt: Go}`, markup))
	s.await(id, beads.PipelineIsPaused)

	for _, view := range [][2]string{
		{"asks", ".quote"}, {"pipelines", ".now"}, {"failures", ".cause"}, {"pipelines/w", "td"},
		{"pipelines/w?tab=activity", ".activity"}, {"pipelines/w?tab=logs", ".log"}, {"pipelines/w?tab=diff", ".added"},
	} {
		b.open(view[0])
		b.sees(view[1], markup)
		if got := b.eval("[window.ran, document.querySelector('.planted'), document.scripts.length]"); got != ",,1" {
			t.Errorf("%s ran the markup: %s", view[0], got)
		}
	}
	b.sees(".diff summary", "<b class=planted>.html")
	// Should a view ever try, the content policy stops it.
	mustContain(t, b.eval("document.body.innerHTML = '<b>'"), "TrustedHTML")
}

func TestBrowserNeedsTheToken(t *testing.T) {
	s := newSite(t)
	s.await(s.run("private", stuck), beads.PipelineIsPaused)
	b := newBrowser(t)
	for _, link := range [][2]string{{"/", "enter its token"}, {"/?token=cut…#/asks", "The token was refused"}, {"/?token=wrong#/asks", "The token was refused"}} {
		b.do(chromedp.Navigate(s.url + link[0]))
		b.sees(".signin", link[1])
		if page := b.eval("document.documentElement.outerHTML"); strings.Contains(page, "private") {
			t.Errorf("%s shows:\n%s", link[0], page)
		}
	}
	b.click("[name=token]")
	b.press(s.url + "/?token=" + testToken + kb.Enter)
	b.sees(".ask", "private")
	b.do(chromedp.Navigate(s.url + "/?token=an-old-one#/pipelines"))
	b.sees(".row", "private")
	if got := b.eval("location.search + document.cookie"); got != "" {
		t.Errorf("the token is left in %q", got)
	}
}

func TestBrowserFitsAPhone(t *testing.T) {
	s := newSite(t)
	id := s.run(strings.Repeat("a-long-name", 6), stuck)
	s.await(id, beads.PipelineIsPaused)
	b := s.visit("pipelines")
	b.do(chromedp.EmulateViewport(360, 740))
	for _, view := range [][2]string{{"pipelines", ".row"}, {"asks", ".ask"}, {"failures", ".cause"}, {"usage", ".column i"}, {"start", "form"}, {"pipelines/" + id, ".bar"}} {
		b.open(view[0])
		b.sees(view[1], "")
		if b.eval("document.documentElement.scrollWidth > 360") != "false" {
			t.Errorf("%s is wider than the screen", view[0])
		}
	}
}
