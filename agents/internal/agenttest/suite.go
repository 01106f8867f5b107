package agenttest

import (
	"bytes"
	"context"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Scene is a turn for a fake of an agent's program to play.
type Scene struct {
	// Noise prints what is no event. It is to be called between two lines of stdout.
	Noise func()
	// The agent makes one tool call, whose result is Output, and then says Message.
	Output, Message string
	// Cut leaves out the event that ends the turn.
	Cut bool
}

// Subject is an adapter under test.
type Subject struct {
	Agent agents.Agent
	// Play acts as the agent's program, and returns the prompt that it was given.
	Play func(agents.Process, Scene) (prompt string)
}

// Suite runs the tests that every adapter must pass. They run on a fake clock.
func Suite(t *testing.T, s Subject) {
	for name, test := range map[string]func(*testing.T){
		"a turn becomes events":                  s.events,
		"garbled lines and unknown events":       s.garbled,
		"a 70 MB line is read in bounded memory": s.hugeLine,
		"a result counts though it never exits":  s.neverExits,
		"a 300 KB prompt is no argument":         s.longPrompt,
		"words about limits are only words":      s.limitWords,
		"a signal is never success":              s.signals,
		"a stop by the worker ends it":           s.stop,
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

// play returns an attempt whose process plays a scene with some noise, and then ends.
func (s Subject) play(t *testing.T, scene Scene, noise func(agents.Process), end func(context.Context) agents.Exit) *Attempt {
	return NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
		scene.Noise = func() { noise(p) }
		s.Play(p, scene)
		return end(ctx)
	})
}

var plain = Scene{Output: "hello", Message: "Done."}

func quiet(agents.Process) {}

func exits(exit agents.Exit) func(context.Context) agents.Exit {
	return func(context.Context) agents.Exit { return exit }
}

func (s Subject) succeeds(t *testing.T, a *Attempt, message string) {
	t.Helper()
	if got := a.Run(t, s.Agent); got.Failure != nil || got.Message != message {
		t.Errorf("got the failure %+v and the message %q, want only %q", got.Failure, got.Message, message)
	}
}

func (s Subject) fails(t *testing.T, a *Attempt) {
	t.Helper()
	if got := a.Run(t, s.Agent).Failure; got == nil || got.Type != escalation.Error {
		t.Errorf("got %+v, want an error", got)
	}
}

func (s Subject) events(t *testing.T) {
	a := s.play(t, plain, quiet, exits(Exited(0)))
	s.succeeds(t, a, plain.Message)
	calls, results, texts := a.Of(agents.ToolCall), a.Of(agents.ToolResult), a.Of(agents.Text)
	if len(calls) != 1 || len(results) != 1 || len(texts) != 1 {
		t.Fatalf("got %+v, want a call, its result and a text", a.Events)
	}
	if calls[0].Tool == "" || calls[0].Call == "" || results[0].Call != calls[0].Call {
		t.Errorf("%+v and %+v are no pair", calls[0], results[0])
	}
	if results[0].Text != plain.Output || texts[0].Text != plain.Message {
		t.Errorf("got the output %q and the text %q", results[0].Text, texts[0].Text)
	}
}

const garbage = "not json\n\n{\"type\":\"result\",\"event\":\"resu\n\x00\xff\xfe\n[1, 2]\nnull\n{}\n" +
	`{"type":"novel","event":"novel","message":7,"error":[],"jsonrpc":"2.0","method":"_novel"}` + "\n"

func (s Subject) garbled(t *testing.T) {
	noise := func(p agents.Process) { _, _ = io.WriteString(p.Stdout, garbage) }
	s.succeeds(t, s.play(t, plain, noise, exits(Exited(0))), plain.Message)
}

func (s Subject) hugeLine(t *testing.T) {
	const size, bound = 70 << 20, 32 << 20
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc) //nolint:gosec // No heap is that large.
	}
	noise := func(p agents.Process) {
		before, chunk := heap(), bytes.Repeat([]byte("x"), 32<<10)
		_, _ = io.WriteString(p.Stdout, `{"text":"`)
		for range size / len(chunk) {
			_, _ = p.Stdout.Write(chunk)
		}
		if grown := heap() - before; grown > bound {
			t.Errorf("the heap grew by %d MB", grown>>20)
		}
		_, _ = io.WriteString(p.Stdout, "\"}\n")
	}
	s.succeeds(t, s.play(t, plain, noise, exits(Exited(0))), plain.Message)
}

func (s Subject) neverExits(t *testing.T) {
	s.succeeds(t, s.play(t, plain, quiet, Stopped), plain.Message)
}

func (s Subject) longPrompt(t *testing.T) {
	prompt := strings.Repeat("--say \"é\" $(now) `and` \\ <b>\n", 10_000) + "The end."
	a := NewAttempt(t, func(_ context.Context, p agents.Process) agents.Exit {
		if size := len(strings.Join(p.Args, "") + strings.Join(p.Env, "")); size > 16<<10 {
			t.Errorf("the arguments and variables hold %d bytes", size)
		}
		if got := s.Play(p, Scene{Noise: func() {}, Message: "Done."}); !strings.Contains(got, prompt) {
			t.Errorf("the prompt came changed, as %d bytes", len(got))
		}
		return Exited(0)
	})
	a.Prompt = prompt
	s.succeeds(t, a, "Done.")
}

func (s Subject) limitWords(t *testing.T) {
	const words = "API Error: 429 rate limit exceeded. You've hit your usage limit; try again in 2h. " +
		"unexpected status 401: Invalid API key. Prompt is too long. 503 overloaded. Loop detected."
	scene := Scene{Output: words, Message: words}
	noise := func(p agents.Process) {
		_, _ = io.WriteString(p.Stdout, words+"\n")
		if p.Stderr != nil {
			_, _ = io.WriteString(p.Stderr, words+"\n")
		}
	}
	s.succeeds(t, s.play(t, scene, noise, exits(Exited(0))), words)
	scene.Cut = true
	s.fails(t, s.play(t, scene, noise, exits(Exited(1))))
}

func (s Subject) signals(t *testing.T) {
	scene := plain
	scene.Cut = true
	// Some programs catch the signal, and exit as if all were well.
	for _, exit := range []agents.Exit{{Code: -1, Status: "killed by SIGKILL"}, Exited(143), Exited(0)} {
		s.fails(t, s.play(t, scene, quiet, exits(exit)))
	}
}

func (s Subject) stop(t *testing.T) {
	scene := plain
	scene.Cut = true
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	a := s.play(t, scene, quiet, func(ctx context.Context) agents.Exit { stop(); return Stopped(ctx) })
	got, err := s.Agent.Run(ctx, a.Task)
	if err != nil || got.Failure == nil || s.Agent.Profile().Resumes && got.Conversation == nil {
		t.Errorf("got %+v and %v, want a failure and any conversation", got, err)
	}
}
