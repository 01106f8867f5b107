package factory

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// narrate follows, and returns a line for each start, output and end.
func narrate(t *testing.T, f *Factory) (lines []string) {
	t.Helper()
	_, err := f.Follow(t.Context(), FollowOptions{
		OnEvent: func(e Event) {
			if e.Type == beads.AttemptStarted || e.Type == beads.StepDone || e.Type == beads.StepReworked {
				lines = append(lines, strings.TrimSpace(fmt.Sprint(e.Type, " ", e.Step, " ", e.Bead.Cycles)))
			}
		},
		OnOutput: func(o Output) { lines = append(lines, o.Step+" says "+strings.TrimSpace(o.Text)) },
		OnEnd:    func(p Pipeline) { lines = append(lines, string(p.State)) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestOutputComesBetweenStartAndEnd(t *testing.T) {
	workflow, want := "steps:\n", []string(nil)
	for i := range 20 {
		workflow += fmt.Sprintf("- {id: s%d, run: echo %[1]d}\n", i)
		want = append(want, fmt.Sprint("attempt.started s", i), fmt.Sprintf("s%d says %[1]d", i), fmt.Sprint("step.done s", i))
	}
	workflow += "- {id: quiet, run: 'true'}\n"
	want = append(want, "attempt.started quiet", "step.done quiet", "completed")
	for _, late := range []bool{false, true} {
		f, err := submit(t, workflow)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Await(t, "the end", func() bool {
			p, err := f.one(t.Context(), "w")
			return !late || err == nil && p.State == beads.PipelineIsCompleted
		})
		if diff := cmp.Diff(want, narrate(t, f)); diff != "" {
			t.Errorf("following late: %v\n%s", late, diff)
		}
	}
}

func TestOutputIsMaskedAndBounded(t *testing.T) {
	const printed = 3_000_000
	f, err := submit(t, fmt.Sprintf(`
env: {MY_TOKEN: hunter2hunter2}
steps:
- {id: a, run: 'printf hunter2; sleep 0.1; echo hunter2'}
- {id: b, run: 'yes hunter2hunter2 | head -c %d'}
- {id: c, run: 'yes hunter2hunter2 | tr -d "\n" | head -c 1400000'}`, printed))
	if err != nil {
		t.Fatal(err)
	}
	shown, omitted := map[string]int{}, map[string]int{}
	if _, err := f.Follow(t.Context(), FollowOptions{OnOutput: func(o Output) {
		if shown[o.Step], omitted[o.Step] = shown[o.Step]+len(o.Text), omitted[o.Step]+o.Omitted; strings.Contains(o.Text, "hunter2") {
			t.Errorf("%s shows a secret", o.Step)
		}
	}}); err != nil {
		t.Fatal(err)
	}
	if shown["a"] == 0 || omitted["a"] != 0 || shown["b"]+omitted["b"] < printed/2 || shown["c"] == 0 || shown["c"] > 64<<10 || omitted["c"] == 0 {
		t.Errorf("shown %v, omitted %v", shown, omitted)
	}
}

func TestResumedPipelineKeepsItsCycles(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, "w.yaml"), `
steps:
- {id: plan, run: 'true'}
- {id: build, run: 'true'}
- {id: check, approve: ok, on_reject: {goto: build, max: 2}}
- {id: ship, approve: ok, on_reject: {goto: plan, max: 3}}`)
	f := open(t, dir)
	if _, err := f.Submit(t.Context(), Submission{Workflows: []string{"w.yaml"}}); err != nil {
		t.Fatal(err)
	}
	narrate(t, f)
	var got []string
	for _, action := range []beads.Action{beads.Reject, beads.Approve, beads.Reject} {
		if err := f.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		f = open(t, dir)
		if _, err := f.Resume(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Answer(t.Context(), Answer{Ask: "w", Action: action}); err != nil {
			t.Fatal(err)
		}
		got = append(got, narrate(t, f)...)
	}
	want := []string{
		"step.reworked check [Dev 1/4] [Analysis 1/3]",
		"attempt.started build [Dev 1/4] [Analysis 2/3]", "step.done build [Dev 1/4] [Analysis 2/3]",
		"step.done check [Dev 1/4] [Analysis 2/3]",
		"step.reworked ship [Dev 1/4]",
		"attempt.started plan [Dev 2/4]", "step.done plan [Dev 2/4]",
		"attempt.started build [Dev 2/4] [Analysis 1/3]", "step.done build [Dev 2/4] [Analysis 1/3]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
