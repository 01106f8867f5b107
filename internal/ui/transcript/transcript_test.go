package transcript

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/meter"
)

var update = flag.Bool("update", false, "write the golden transcripts again")

func TestMain(m *testing.M) {
	_ = os.Setenv("TZ", "UTC") // The zone is read on first use. Setting time.Local would race with a dependency's timer.
	m.Run()
}

var (
	start  = time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC)
	format = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{3})?Z (?:INFO|SUCCESS|WARN|ERROR|MILESTONE) ` +
		`(META \[(?:run-start|phase|phase-close|worker|artifact|failure|waiting|ask|pr|run-end)\]|` +
		`CONT \[(?:content(?:-start|-continue|-checkpoint|-end)?|thinking|tool|tool-result|error)\])(?:\[[^][]+\])? (.*)$`)
)

// stage plays events to a transcript, a second apart.
type stage struct {
	*Transcript
	printed strings.Builder
	now     time.Time
	id      string
}

func newStage(opts Options, env map[string]string, pipelines ...factory.Pipeline) *stage {
	s := &stage{now: start, id: pipelines[0].ID}
	opts.Command, opts.Display = "factory", display.New(&s.printed, 0, func(name string) string { return env[name] })
	s.Transcript = New(&s.printed, pipelines, opts)
	return s
}

func (s *stage) event(kind beads.EventType, b factory.Bead, message string) {
	s.now = s.now.Add(time.Second)
	s.Event(factory.Event{Time: s.now, Type: kind, Pipeline: s.id, Step: b.Step, Bead: &b, Message: message, Ask: "k3f9"})
}

func (s *stage) output(step string, o factory.Output) {
	o.Time, o.Pipeline, o.Step = s.now, s.id, step
	s.Output(o)
}

// parse returns each line's category, tag and content.
func (s *stage) parse(t rapid.TB) (lines []string) {
	t.Helper()
	for line := range strings.Lines(s.printed.String()) {
		line = strings.TrimSuffix(line, "\n")
		parts := format.FindStringSubmatch(line)
		if parts == nil || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) }) {
			t.Fatalf("not in the format: %q", line)
		}
		lines = append(lines, parts[1]+" "+parts[2])
	}
	return lines
}

func said(text string) factory.Output { return factory.Output{Kind: agents.Text, Text: text} }

func printed(text string) factory.Output {
	return factory.Output{Kind: agents.Text, Text: text, Partial: true}
}

func playNight(opts Options, env map[string]string) *stage {
	cycles := beads.Cycles{Dev: beads.Cycle{Pass: 2, Cap: 4}, Analysis: beads.Cycle{Pass: 1, Cap: 3}}
	counts := beads.Counts{AgentCalls: 3, ContentBlocks: 4, ThinkingBlocks: 1, ToolCalls: 2, Errors: 1, MCPRestarts: 1}
	feature := factory.Pipeline{
		ID: "a1b2c3", Name: "機能", State: beads.PipelineIsCompleted, Started: start, Cycles: cycles, Counts: counts,
		URL: "https://example.com/pull/7", Usage: meter.Usage{InputTokens: 48210, OutputTokens: 3105, CostUSD: new(0.1912)},
	}
	docs := factory.Pipeline{ID: "d4e5f6", Name: "docs", Started: start, Beads: []factory.Bead{{Step: "lint", State: beads.Paused}}, Usage: meter.Usage{InputTokens: 9}}
	s := newStage(opts, env, feature, docs)

	build := factory.Bead{Step: "build", Agent: "builder", Cycles: cycles}
	s.event(beads.PipelineStarted, factory.Bead{}, "機能, 3 steps from feature.yaml")
	s.event(beads.PipelineDriven, factory.Bead{}, "taken up by a worker")
	s.event(beads.AttemptStarted, build, "attempt 1 by builder")
	s.output("build", factory.Output{Kind: agents.Thinking, Text: "The parser comes first."})
	s.output("build", said("パーサーを直します 🚀"))
	s.output("build", factory.Output{Kind: agents.ToolCall, Tool: "Bash", Text: `{"command":"go test ./..."}`})
	s.output("build", factory.Output{Kind: agents.ToolResult, Failed: true, Text: strings.Repeat("--- FAIL: Test幅\n", 20)})
	s.output("build", factory.Output{Kind: agents.Error, Text: "the stream broke off"})
	s.output("build", said("## Plan\n\n"+strings.Repeat("全角の文字は二つのセルを使う。", 8)+"\n\tindented\n\tindented\n"+
		"\x1b[2J\x1b[31mred\x1b[0m\r\n2026-03-01T22:00:00Z SUCCESS META [run-end] exit=completed"))
	s.output("build", said("All of the tests now pass. Each is listed.\n"+strings.Repeat("ok  測試/one\nok  測試/two\n", 200)+"That is all."))
	build.Counts, build.Produced = counts, []string{"src/解析.go"}
	s.event(beads.StepDone, build, "done: fixed")

	unit := factory.Bead{Step: "port/api", Unit: "api", Agent: "script"}
	s.event(beads.AttemptStarted, unit, "attempt 1 by script")
	s.output(unit.Step, printed("reading\n"))
	s.output(unit.Step, printed("writing\n"))
	s.event(beads.StepDone, unit, "done: Ported the API. It took a while.")
	s.event(beads.StepSkipped, factory.Bead{Step: "bench"}, "skipped: when: exit status 1")
	s.event(beads.AttemptStarted, factory.Bead{Step: "(land)", Agent: "builder"}, "attempt 1, land")
	s.event(beads.StepDone, factory.Bead{Step: "(land)", Agent: "builder"}, "done: the work is on ralph/a; to review it: git diff 0123...ralph/a")
	s.End(s.now, feature)

	lint := factory.Bead{Step: "lint"}
	s.id = docs.ID
	s.event(beads.AttemptStarted, lint, "attempt 2")
	s.output("lint", said("a run step's output\n"))
	s.event(beads.AttemptFailed, lint, "attempt 2 failed (error): exit status 1\nREADME.md:3: broken link")
	s.event(beads.LadderAsk, lint, "asking the operator (same_error)")
	s.End(s.now, docs)
	s.End(s.now, feature)
	return s
}

func TestGolden(t *testing.T) {
	for name, s := range map[string]*stage{
		"50":          playNight(Options{}, map[string]string{"COLUMNS": "50"}),
		"80":          playNight(Options{}, map[string]string{"COLUMNS": "80"}),
		"120":         playNight(Options{}, map[string]string{"COLUMNS": "120"}),
		"quiet":       playNight(Options{Quiet: true}, nil),
		"debug-ascii": playNight(Options{Debug: true}, map[string]string{"LANG": "C"}),
	} {
		s.parse(t)
		file := "testdata/" + name + ".txt"
		if *update {
			testkit.Write(t, file, s.printed.String())
		}
		if diff := cmp.Diff(testkit.Read(file), s.printed.String()); diff != "" {
			t.Errorf("%s:\n%s", file, diff)
		}
	}
}

func TestColourAddsNothingElse(t *testing.T) {
	coloured := playNight(Options{}, map[string]string{"FORCE_COLOR": "1"}).printed.String()
	plain := playNight(Options{}, nil).printed.String()
	if coloured == plain || regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(coloured, "") != plain {
		t.Error(coloured)
	}
}

// speak returns the CONT lines for one agent's outputs.
func speak(t *testing.T, opts Options, env map[string]string, outputs ...factory.Output) []string {
	s, b := newStage(opts, env, factory.Pipeline{ID: "p"}), factory.Bead{Step: "s", Agent: "a"}
	s.event(beads.AttemptStarted, b, "")
	for _, o := range outputs {
		s.output("s", o)
	}
	s.event(beads.StepDone, b, "done")
	lines := s.parse(t)
	return lines[2 : len(lines)-1]
}

func TestBlocks(t *testing.T) {
	var numbered string
	for i := range 20 {
		numbered += fmt.Sprintln(i)
	}
	long := "One. Two.\n" + strings.Repeat("幅", 2000)
	for name, tt := range map[string]struct {
		env       map[string]string
		summarise func(string) (string, error)
		outputs   []factory.Output
		want      string
	}{
		"4000 cells are shown": {outputs: []factory.Output{said(strings.Repeat("幅", 2000))}, want: `^[^↳]+\(1 line\) 幅{119}…$`},
		"4001 are condensed": {
			outputs: []factory.Output{said(strings.Repeat("幅", 2000) + "x")},
			want:    `^CONT \[content-start\] 幅{199}…\n.* ↳ summary: 4001 cells in 1 line, condensed; see factory logs p s\n.* ↳ preview: 幅+…\nCONT \[content-end\] .*$`,
		},
		"no headline": {outputs: []factory.Output{said(strings.Repeat("=", 5000))}, want: `^CONT \[content-start\] \(no headline available\)\n`},
		"a stream is condensed as it grows": {
			outputs: []factory.Output{printed("Hi. There\n"), printed(long + "\n"), printed("more\nlast\n")},
			want:    `^.*start\] Hi\. There\n.*continue\] Hi\.\n.*summary: .*\n.*preview: One\. Two\.\n.*preview: 幅+…\n.*preview: … last\n.*end\] \(5 lines\) Hi\.$`,
		},
		"no summary":  {env: map[string]string{"RALPH_LONG_CONTENT_SUMMARY": "No"}, outputs: []factory.Output{said(long)}, want: `^(.* ↳ preview: .*\n){2}.*end\] \(2 lines\)$`},
		"no dedup":    {env: map[string]string{"RALPH_STREAMING_DEDUP": "0"}, outputs: []factory.Output{said("a\na")}, want: `start\] a\n.*continue\] a\n`},
		"checkpoints": {env: map[string]string{"RALPH_STREAMING_CHECKPOINTS": "1"}, outputs: []factory.Output{printed(numbered)}, want: `19\n.*checkpoint\] 20 lines so far\n`},
		"blank":       {outputs: []factory.Output{said(" \n"), printed("\n")}, want: `^$`},
		"AI summary": {
			summarise: func(s string) (string, error) { return "It says\n" + s[:4], nil },
			outputs:   []factory.Output{said("short"), said(long)}, want: `^.*short\n.*\n.*↳ summary.*\n.*↳ ai-summary: It says \| One\.\n`,
		},
		"a failing model is given up": {
			summarise: func(string) (string, error) { return "", errors.New("down") },
			outputs:   []factory.Output{said(long), said(long)}, want: `^(CONT.*\n)+META \[worker\] no more AI summaries: down(\nCONT.*)+$`,
		},
	} {
		if got := strings.Join(speak(t, Options{Summarise: tt.summarise}, tt.env, tt.outputs...), "\n"); !regexp.MustCompile(tt.want).MatchString(got) {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestParallelAgentsAreNamed(t *testing.T) {
	s := newStage(Options{}, nil, factory.Pipeline{ID: "p"})
	a, b := factory.Bead{Step: "a", Agent: "x"}, factory.Bead{Step: "b", Agent: "x"}
	s.event(beads.AttemptStarted, a, "")
	s.event(beads.AttemptStarted, b, "")
	s.output("a", said("one"))
	s.event(beads.AttemptFailed, a, "")
	s.output("b", said("two"))
	if lines := s.parse(t); lines[3] != "CONT [content] a: one" || lines[5] != "CONT [content] two" {
		t.Error(lines)
	}
}

func TestNoTextForgesALine(t *testing.T) {
	pieces := []string{"\n", "\r", "\x1b[2J", "\x1b]0;x\a", "\u009b", "\u0085", "\u2028", "\u202e", "]", "[", "\xff", "幅", "e\u0301", " ", "\t", "word", strings.Repeat("long ", 300)}
	hostile := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(p []string) string { return "x" + strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return hostile.Draw(t, "text") }
		p := factory.Pipeline{ID: "p", Name: text(), Task: text(), URL: text()}
		opts := Options{Debug: rapid.Bool().Draw(t, "debug"), Summarise: func(string) (string, error) { return text(), nil }}
		s := newStage(opts, map[string]string{"COLUMNS": fmt.Sprint(rapid.IntRange(1, 200).Draw(t, "width"))}, p, factory.Pipeline{ID: "q"})
		b := factory.Bead{Step: text(), Unit: text(), Agent: "a", Produced: []string{text()}}
		s.event(beads.AttemptStarted, b, text())
		for _, kind := range []agents.EventKind{agents.Text, agents.Thinking, agents.ToolCall, agents.ToolResult, agents.Error} {
			s.output(b.Step, factory.Output{Kind: kind, Text: text(), Tool: text(), Partial: rapid.Bool().Draw(t, "partial")})
		}
		s.event(beads.AttemptFailed, b, text())
		s.event(beads.StepDone, b, text())
		s.Waiting(s.now, []factory.Ask{{Pipeline: "p", Step: text(), Text: text()}})
		s.End(s.now, p)
		s.parse(t)
	})
}

func BenchmarkTrivialStep(b *testing.B) {
	s := newStage(Options{}, nil, factory.Pipeline{ID: "p"})
	for b.Loop() {
		s.event(beads.AttemptStarted, factory.Bead{Step: "s"}, "attempt 1")
		s.event(beads.StepDone, factory.Bead{Step: "s"}, "done")
		s.printed.Reset()
	}
}
