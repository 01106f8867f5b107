package github

import (
	"fmt"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/mockgithub"
)

func TestParseSource(t *testing.T) {
	for name, want := range map[string]string{
		"github": " []", "github:acme/shop": "acme/shop []", "github:12,15": " [12 15]", "github:#12, #15": " [12 15]",
		"github:acme/shop2#7": "acme/shop2 [7]", "github:example.com:8443/acme/shop": "example.com:8443/acme/shop []",
		"github:": "refused", "github:acme": "refused", "github:0": "refused", "github:-R/x": "refused", "github:acme/shop#": "refused",
	} {
		got := "refused"
		if q, err := ParseSource(name); err == nil {
			got = fmt.Sprint(q.Repository, " ", q.Numbers)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

func TestVisible(t *testing.T) {
	for markdown, want := range map[string]string{
		"a <!-- b --> c\r\n\r\n<!--\r\nd\r\n-->\r\ne": "a  c\n\n\ne",
		"`<!-- a -->`\n\n```\n<!-- b -->\n```":        "`<!-- a -->`\n\n```\n<!-- b -->\n```",
		"\\`<!-- a -->\\`":                            "\\`\\`",
		"a\n\n<!-- never closed\n\nb":                 "a",
		"<details><!-- a -->b</details>":              "<details>b</details>",
	} {
		if got := visible(markdown); got != want {
			t.Errorf("%q gives %q, want %q", markdown, got, want)
		}
	}
}

func TestFailingPart(t *testing.T) {
	for log, want := range map[string]string{
		mockgithub.Log("##[error]a.go:1: bad", "FAIL"):    "$ make test\nError: a.go:1: bad\nFAIL\nError: Process completed with exit code 1.",
		"2026-01-02T03:04:05.1Z The runner has shut down": "The runner has shut down",
	} {
		if got := failingPart(log); got != want {
			t.Errorf("%q gives %q, want %q", log, got, want)
		}
	}
}
