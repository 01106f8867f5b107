package claude

import "testing"

func TestDrawn(t *testing.T) {
	for sent, want := range map[string]string{
		"\x1b[1mDo\x1b[1Cyou\x1b[9Gtrust\x1b[0m": "Do you trust",
		"one\x1b[2;1Htwo\rthree\x1b[1B幅":         "one\ntwo\nthree\n幅",
		"\x1b]0;title\a\x1b[?25l\x1b(B╭─a─╮\t\b": "a",
		"cut\x1b[3": "cut",
	} {
		if got := drawn(sent); got != want {
			t.Errorf("%q gave %q, want %q", sent, got, want)
		}
	}
}
