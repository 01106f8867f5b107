package web

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestBrowserNeverShowsAFailureAsPassed(t *testing.T) {
	s := newSite(t)
	s.commit()
	const failing = "workspace: worktree\nagents: {a: {use: command, command: 'd=${RALPH_STEP##*-}; mkdir -p $d; echo draft > \"$d/naïve plan.txt\"; echo error: broken; exit 1'}}\n"
	s.run("advisory", failing+"steps: {id: a, agent: a, prompt: Go, attempts: 1, advisory: true}")
	for _, action := range []string{"skip", "done"} {
		s.await(s.run(action, failing+"steps: {id: a, agent: a, prompt: Go, attempts: 1}"), beads.PipelineIsPaused)
		s.post("asks/"+action+"/answer", fmt.Sprintf(`{"action": %q}`, action))
	}
	b := s.visit("pipelines")
	for _, name := range []string{"advisory", "skip", "done"} {
		s.await(name, beads.PipelineIsCompleted)
		b.open("pipelines/" + name)
		b.sees("h1", name)
		b.sees("td .error", "error: broken")
		if b.eval("document.querySelector('table').textContent.includes('Passed')") != "false" {
			t.Errorf("%s: %s", name, b.eval("document.querySelector('table').innerText"))
		}
	}
	b.open("pipelines?q=advisory")
	b.counts("a.row", 1)
	b.sees(".ratio", "0/1")

	s.await(s.run("units", failing+`steps:
  id: a
  agent: a
  prompt: Go
  attempts: 1
  units:
    - {id: implement-the-long-feature-of-the-shop-north, allowed_directories: north}
    - {id: implement-the-long-feature-of-the-shop-south, allowed_directories: south}`), beads.PipelineIsPaused)
	b.open("pipelines/units")
	b.sees("td", "2 of 2 parts failed")
	b.sees(".node strong", "north")
	b.await("[...document.querySelectorAll('.node strong')].every((e) => e.scrollWidth <= e.clientWidth)")
	b.open("pipelines/units?tab=diff")
	b.await("document.querySelector('.diff summary code').textContent == 'north/naïve plan.txt'")
}

func TestBrowserSaysWhy(t *testing.T) {
	s := newSite(t)
	s.await(s.run("rejected", "inputs: {version: {default: v1.2}}\nsteps: {id: ship, approve: Ship}"), beads.PipelineIsPaused)
	s.post("asks/rejected/answer", `{"action": "reject", "note": "Not on a Friday"}`)
	s.await(s.run("aborted", `steps:
  - {id: bad, needs: [], attempts: 1, run: 'echo error: the reason; exit 1'}
  - {id: good, needs: [], run: 'echo fine'}`), beads.PipelineIsPaused)
	s.post("asks/aborted/answer", `{"action": "abort"}`)

	b := s.visit("pipelines/rejected")
	b.sees(".reasons", "Not on a Friday")
	b.sees(".inputs", "v1.2")
	b.open("pipelines/aborted?tab=logs")
	b.sees(".reasons .quote", "error: the reason")
	b.sees(".log", "error: the reason")
	if _, err := s.factory.GC(t.Context(), factory.GCOptions{EndedBefore: time.Now()}); err != nil {
		t.Fatal(err)
	}
	b.open("pipelines/aborted?tab=activity")
	b.sees(".empty", "This log has been removed")
	b.open("pipelines/aborted?tab=logs&step=gone")
	b.sees(".empty", "This tab cannot be shown")
	b.sees("h1", "aborted")
}

func TestBrowserSaysWhyAStepNeverRan(t *testing.T) {
	s := newSite(t)
	const spender = `agents: {a: {use: command, command: 'echo ''{"status": "complete", "usage": {"cost_usd": 2}}'' > $RALPH_RESULT_FILE'}}` + "\n"
	b := s.visit("pipelines")
	for name, c := range map[string]struct{ workflow, why string }{
		"variable": {"steps: {id: a, run: 'true', env: {A: '${NOT_THERE}'}}", "NOT_THERE"},
		"file":     {spender + "steps: [{id: a, run: 'rm file.yaml'}, {id: b, agent: a, prompt: Go, attachments: file.yaml}]", "file.yaml"},
		"budget":   {spender + "budget: {usd: 1}\nsteps: [{id: a, agent: a, prompt: Go}, {id: b, agent: a, prompt: Go}]", "the pipeline budget of $1 is spent"},
	} {
		s.await(s.run(name, c.workflow), beads.PipelineIsPaused)
		s.post("asks/"+name+"/answer", `{"action": "abort"}`)
		b.open("pipelines/" + name)
		b.sees(".reasons .quote", c.why)
	}
}

func TestALandingThatFailedStays(t *testing.T) {
	s := newSite(t)
	s.commit()
	key := filepath.Join(t.TempDir(), "key")
	s.await(s.run("w", "workspace: worktree\nland: merge\nland_check: test -e "+key+"\nsteps: {id: a, run: 'echo x > x'}"), beads.PipelineIsPaused)
	testkit.Write(t, key, "")
	s.post("asks/w/answer", `{"action": "retry"}`)
	s.await("w", beads.PipelineIsCompleted)
	mustContain(t, s.get("/api/v1/pipelines/w"), `{"step":"(land)","state":"done"`)
}

func TestBrowserHoldsALogThatIsBeingRead(t *testing.T) {
	s := newSite(t)
	s.run("w", `steps: {id: a, run: 'printf "10%%\r50%%\n"; for n in 1 2; do until test -e go$n; do sleep 0.05; done; echo more$n; done; sleep 600'}`)
	b := s.visit("pipelines/w?tab=logs")
	b.await("document.querySelector('.log').textContent == '50%'")
	b.eval("getSelection().selectAllChildren(document.querySelector('.log'))")
	s.write("go1", "")
	s.await(s.run("other", "steps: {id: ok, approve: Ship}"), beads.PipelineIsPaused)
	b.sees("nav .count", "1")
	if got := b.eval("getSelection()"); got != "50%" {
		t.Errorf("the selection is %q", got)
	}
	b.eval("getSelection().removeAllRanges()")
	b.sees(".log", "more1")
}

func TestBrowserHoldsALogThatIsScrolledBack(t *testing.T) {
	s := newSite(t)
	s.run("w", `steps: {id: a, run: 'yes a line | head -n 300; until test -e go; do sleep 0.05; done; echo the end'}`)
	b := s.visit("pipelines/w?tab=logs")
	b.await("document.querySelector('.log').scrollTop > 1000")
	b.eval("log = document.querySelector('.log'), log.scrollTop = 40, log.dispatchEvent(new Event('scroll'))")
	s.write("go", "")
	b.sees(".heading .badge", "Completed")
	if got := b.eval("[log.isConnected, log.scrollTop]"); got != "true,40" {
		t.Errorf("the log is there, and scrolled to: %s", got)
	}
	b.eval("log.scrollTop = log.scrollHeight")
	b.sees(".log", "the end")
}

func TestBrowserKeepsThePlaceInAList(t *testing.T) {
	s := newSite(t)
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf("w%d.yaml", i))
		s.write(names[i], "steps: {id: ok, approve: Ship}")
	}
	if _, err := s.factory.Submit(t.Context(), factory.Submission{Workflows: names}); err != nil {
		t.Fatal(err)
	}
	b := s.visit("pipelines")
	b.counts("a.row", 40)
	b.click("a.row:last-of-type")
	b.sees(".crumbs", "")
	const atTheEnd = "scrollY > 500 && document.activeElement.matches('a.row:last-of-type')"
	b.eval("history.back()")
	b.await(atTheEnd)
	b.eval("window.stale = true, location.reload()")
	b.await("!window.stale && " + atTheEnd)
}

func TestBrowserChartsLocalDays(t *testing.T) {
	b := newSite(t).visit("asks")
	b.sees(".empty", "Nothing needs you")
	b.await("new Date().getTimezoneOffset() == -330")
	// One call ends in the first minute of the local day, and is put into a span as the server does it.
	b.eval(`served = fetch, fetch = async (url, options) => {
		if (!url.includes('usage/hourly')) return served(url, options);
		const span = 60000 * (new URL(url, location).searchParams.get('minutes') ?? 60);
		const hour = new Date(Math.floor(new Date().setHours(0, 0, 30) / span) * span);
		return Response.json([{ hour, agent: 'a', usage: { input_tokens: 9, output_tokens: 1 } }]);
	}`)
	b.open("usage?range=7d")
	b.counts(".column:last-child i", 1)
}

func TestBrowserRanksByCost(t *testing.T) {
	s := newSite(t)
	const spend = `agents: {%s: {use: command, command: 'echo ''{"usage": {"input_tokens": %d, "cost_usd": %v}}'' > $RALPH_RESULT_FILE; echo error: %s; exit 1'}}
steps: {id: a, agent: %[1]s, prompt: Go, attempts: %[5]d}`
	s.run("payroll", fmt.Sprintf(spend, "dear", 1, 0.004, "costly", 1))
	for i := range 6 {
		s.run(fmt.Sprint("w", i), fmt.Sprintf(spend, fmt.Sprint("cheap", i), 1000, 0.0001, "common", 1))
	}
	testkit.Await(t, "the Asks", func() bool { return len(s.openAsks()) == 7 })

	b := s.visit("failures")
	b.sees(".cause:first-child", "common")
	b.click(".choices a[href*=cost]")
	b.sees(".cause:first-child", "costly")
	b.open("failures?q=payroll")
	b.counts(".cause", 1)
	b.open("usage")
	b.sees(".pair .card:first-child .legend", "dear")
	b.await("new Set([...document.querySelector('.ticks').children].map((e) => e.textContent)).size == 5")

	for _, span := range decode[[]struct{ Hour time.Time }](t, s.get("/api/v1/usage/hourly?minutes=15")) {
		if age := time.Since(span.Hour); span.Hour.Minute()%15 != 0 || age > 15*time.Minute+testkit.Patience {
			t.Errorf("a quarter of an hour began %v ago", age)
		}
	}
}
