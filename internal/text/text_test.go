package text

import (
	"io"
	"os/exec"
	"slices"
	"testing"
)

func TestConversions(t *testing.T) {
	keys := []string{"needs", "run", "timeout", "idle_timeout"}
	tests := []struct{ name, got, want string }{
		{"colour is dropped", Printable("\x1b[31mred\x1b[0m"), "red"},
		{"other codes are spelled out", Printable("\x1b]0;title\a\r\u009b\u202e"), `\x1b]0;title\x07\x0d\x9b\u202e`},
		{"lines are joined", Line("a\r\n\n  b\tc\n"), "a | b c"},
		{"a character is not cut", Head("aéé", 2), "a…"},
		{"a fence outgrows its content", Fence("```\n"), "````\n```\n````"},
		{"a missing letter", Suggest("need", keys), `; did you mean "needs"?`},
		{"swapped letters", Suggest("rnu", keys), `; did you mean "run"?`},
		{"another case", Suggest("Idle-Timeout", keys), `; did you mean "idle_timeout"?`},
		{"nothing close", Suggest("colour", keys), ""},
		{"choices when nothing is close", Choices("x", keys[:2]), "; expected one of needs, run"},
	}
	for _, tt := range tests {
		if tt.got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, tt.got, tt.want)
		}
	}
}

func TestShellWordSurvivesTheShell(t *testing.T) {
	for _, word := range []string{"plain", "", "a b", "it's", "$(echo x); `y` \"z\"\n*"} {
		got, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", "printf %s "+ShellWord(word)).Output()
		if err != nil || string(got) != word {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}

func TestLinesAndTail(t *testing.T) {
	var got []string
	lines := &Lines{Limit: 6, Each: func(b []byte) { got = append(got, string(b)) }}
	tail := &Tail{Limit: 5}
	for _, chunk := range []string{"a", "b\nc\nlong", "line", "!\nend"} {
		if _, err := io.WriteString(io.MultiWriter(lines, tail), chunk); err != nil {
			t.Fatal(err)
		}
	}
	lines.Flush()
	if want := []string{"ab\n", "c\n", "longline", "!\n", "end"}; !slices.Equal(got, want) {
		t.Errorf("lines = %q, want %q", got, want)
	}
	if got := tail.String(); got != "!\nend" {
		t.Errorf("tail = %q", got)
	}
}

func TestPrintableDropsOnlyColour(t *testing.T) {
	for sent, want := range map[string]string{
		"\x1b[1;31mred\x1b[m\x1b[K": "red",
		"\x1b[38:5:196mred":         "red",
		"\x1b[2J\x1b[0m":            `\x1b[2J`,
		"\x1b]0;form\x1b[0m":        `\x1b]0;form`,
		"\x1bm cut \x1b[3":          `\x1bm cut \x1b[3`,
	} {
		if got := Printable(sent); got != want {
			t.Errorf("%q gave %q, want %q", sent, got, want)
		}
	}
}

func TestSettled(t *testing.T) {
	for printed, want := range map[string]string{"10%\r50%\ndone": "50%\ndone", "a\r\nb\r\n": "a\nb\n", "10%\r50%\r": "50%", "": ""} {
		if got := Settled(printed); got != want {
			t.Errorf("%q: got %q, want %q", printed, got, want)
		}
	}
}
