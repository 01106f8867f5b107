package main

import (
	"io"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

const (
	// needsNote fails until the operator's note names the mirror.
	needsNote = `steps:
  - id: fetch
    run: |
      grep -qs 'the 鏡 mirror' "${RALPH_DIAGNOSTICS_FILE:-none}" || { printf 'error: no route to host\n'; exit 1; }
`
	// talks has an agent that prints until it is let go.
	talks = `agents:
  talker:
    use: command
    command: |
      printf 'first words\033[2J\n'
      until [ -e more ]; do sleep 0.01; done
      echo second words
      until [ -e finish ]; do sleep 0.01; done
      echo '{"status": "complete", "usage": {"input_tokens": 9, "cost_usd": 1.25}}' > "$RALPH_RESULT_FILE"
steps: {id: chat, agent: talker, prompt: Talk.}
`
	needsApproval = "steps: [{id: ship, approve: 'Ship it?'}, {id: after, run: 'true'}]"
)

func TestAskIsAnsweredInlineWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsNote, "b.yaml": talks})
	s := p.onTerminal(160, 60, "run", "a.yaml", "b.yaml")
	s.shows(`\? a → fetch`, `same error came twice`, `│   error: no route to host`, `Tried: attempt 2`, `❯ 1 retry`, `b .* 0/1  chat`, `first words\\x1b\[2J`)
	s.press(down).shows(`❯ 2 done`).press("1use the 鏡").shows(`Note.*: use the 鏡`)
	p.write("more", "")
	s.shows(`\[b\] second words`, `Note.*: use the 鏡`).press(" mirror" + enter)
	s.shows(`\[a\] phase=complete`, `!Note`, `1 running · 1 completed`)
	p.write("finish", "")
	s.exits(0).shows(`\[b\] input_tokens=9`, `!running`, `!│`)
}

func TestInlineAskGoesWhenAnsweredElsewhere(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsApproval, "b.yaml": talks, "more": ""})
	s := p.onTerminal(160, 40, "run", "a.yaml", "b.yaml").shows(`│   Ship it\?`, `❯ 1 approve`)
	if said := p.run(0, "answer", "a", "approve").stdout.String(); strings.Contains(said, "saved") {
		t.Errorf("the pipeline was let go: %s", said)
	}
	s.shows(`\[a\] phase=complete`, `!│`)
	p.write("finish", "")
	s.exits(0)
}

func TestInlineAskIsLeftForLater(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsApproval})
	p.onTerminal(160, 40, "run", "a.yaml").shows(`esc later`).press(escape).exits(3).shows(`phase=ship .* exit=exited`, `!│`)
	p.onTerminal(160, 40, "resume").shows(`esc later`).press(ctrlC).exits(130).shows(`phase=ship .* exit=interrupted`, `!│`)
	s := p.onTerminal(160, 40, "resume").shows(`esc later`)
	s.resize(40, 12)
	s.shows(`^│ \? a → ship +\w+-1$`, `!reject`).press(enter + enter).exits(0)
}

func TestOneInlineAnswerServesOneCause(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsNote, "b.yaml": needsNote, "c.yaml": needsNote})
	s := p.onTerminal(100, 40, "run", "a.yaml", "b.yaml", "c.yaml")
	s.shows(`For all 3 Asks`).press(tab).shows(`For 1 of 3 Asks`).press("3" + enter)
	s.shows(`For all 2 Asks`).press("1the 鏡 mirror" + enter).exits(0)
	if states := p.fields("beads.state", "status", "--json"); strings.Count(states, "done") != 2 || strings.Count(states, "skipped") != 1 {
		t.Error(states)
	}
}

func TestRefusedInlineAnswerIsPutAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": "steps: {id: make, run: 'false', produces: out.txt}"})
	s := p.onTerminal(120, 40, "run", "a.yaml").shows(`esc later`).press("2"+enter).shows(`^│ .*out\.txt`, `esc later`)
	p.write("out.txt", "by hand")
	s.press(enter + enter).exits(0)
}

func TestPauseEndsARunOnATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": "steps: [{id: a, run: 'until [ -e go ]; do sleep 0.01; done'}, {id: b, run: 'true'}]"})
	s := p.onTerminal(120, 40, "run", "a.yaml").shows(`0/2  a`)
	p.run(0, "pause", "a")
	p.write("go", "")
	s.exits(3)
}

func TestWatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsNote, "b.yaml": talks})
	p.run(2, "watch")
	s := p.onTerminal(120, 30, "watch").shows(`No pipelines yet`)
	run := p.start("run", "b.yaml", "a.yaml", "--wait")
	s.shows(`1 running · 1 paused`, `chat +talker`, `first words`, `\? a → fetch .*no route`)
	p.write("more", "")
	s.shows(`first words\\x1b\[2J *\n.*second words`)
	s.press(down).shows(`Output fetch`, `attempt 2`, `!second words`)
	s.resize(50, 24)
	s.shows(`^ Output fetch ─+ ?$`).press("a").shows(`❯ 1 retry`).press(enter + "the 鏡 mirror" + enter)
	s.shows(`Answered fetch: retry`, `✓ a`, `!Asks`)
	p.write("finish", "")
	run.exits(0)
	s.shows(`2 completed +\$1\.25`).press("q").exits(0).shows(`!RALPH`)
}

func TestWatchSavesAnAnswerWhenNothingDrives(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": needsApproval, "b.yaml": needsApproval})
	p.run(3, "run", "a.yaml", "b.yaml")
	s := p.onTerminal(80, 30, "watch").shows(`2 paused`).press("a").shows(`│ \? a → ship`)
	p.run(0, "answer", "a", "approve")
	s.shows(`closed elsewhere`, `!│ \? a`).press("a").shows(`│ \? b → ship`).press(enter + enter)
	s.shows(`Saved\. To carry on: factory resume`).press(ctrlC).exits(0)
	p.run(0, "resume")
}

func TestUnreadOutputHoldsUpNoStep(t *testing.T) {
	t.Parallel()
	workflow := "agents: {loud: {use: command, command: 'perl -e \"print qq(line \\$_\\n) for 1..400\"; echo ok > $RALPH_STEP'}}\nsteps:\n"
	for id := range strings.FieldsSeq("a b c d e f g h") {
		workflow += "- {id: " + id + ", agent: loud, prompt: Talk., produces: " + id + "}\n"
	}
	p := newProject(t, map[string]string{"w.yaml": workflow})
	cmd := p.command("run", "w.yaml")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("could not start", err)
	}
	testkit.Await(t, "the pipeline's end", func() bool { return p.fields("state", "status", "--json") == "completed\n" })
	transcript, _ := io.ReadAll(out)
	if err := cmd.Wait(); err != nil || strings.Count(string(transcript), "] line 400\n") != 8 {
		t.Errorf("%v, after %d bytes", err, len(transcript))
	}
}
