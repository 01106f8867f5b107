package logline

import "testing"

// Stored fingerprints were made from this text, so it must stay as it is.
func TestVisibleText(t *testing.T) {
	for line, want := range map[string]string{
		"\x1b[1;31merror\x1b[0m:\tné 幅":                     "error:\tné 幅",
		"\x1b[38;2;1;2;3m✖\x1b(B\x1b[m failed":              "✖ failed",
		"\x1b]8;;file:///a.go\x1b\\a.go\x1b]8;;\a is wrong": "a.go is wrong",
		"\x1b7\x1b[?25l10%\r\x1b[2Kdone\x1b8\r":             "done",
		"\x1b[31mcaf\xe9 \x9b is closed\x1b[0m":             "caf\uFFFD \uFFFD is closed",
	} {
		if got, _ := visible(line); got != want {
			t.Errorf("%q gave %q, want %q", line, got, want)
		}
	}
}
