// Package wording puts a proof into words, the same for the operator and for agents.
package wording

import (
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Word returns a proof's verdict for a table, or "-" for no proof.
func Word(p *beads.Proof) string {
	if p == nil {
		return "-"
	}
	return string(p.Verdict)
}

// Verdict returns a proof's verdict, with what it means, in one line.
func Verdict(p beads.Proof) string {
	meaning := map[beads.Verdict]string{
		beads.Proven:    "new tests fail without the change, and pass with it",
		beads.Checked:   "the checks pass, and did not have to change for that",
		beads.Doubted:   text.Count(len(p.Findings), "finding"),
		beads.Unchecked: "no check ran",
	}[p.Verdict]
	for _, t := range p.Trials {
		if t.Outcome == "flaky" {
			return fmt.Sprintf("%s: %s; the checks are flaky", p.Verdict, meaning)
		}
	}
	return fmt.Sprintf("%s: %s", p.Verdict, meaning)
}

// Finding returns a finding in one line.
func Finding(f beads.Finding) string {
	line := f.Text
	if f.File != "" {
		line = f.File + ": " + line
	}
	if f.Declared != "" {
		line += " (declared: " + f.Declared + ")"
	}
	return text.Line(line)
}

// Findings returns a list, with a line for each finding.
func Findings(findings []beads.Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, "- "+Finding(f))
	}
	return strings.Join(lines, "\n")
}

// Whole returns all that was tried and found. It ends with a newline.
func Whole(p beads.Proof) string {
	var b strings.Builder
	fmt.Fprintln(&b, Verdict(p))
	if len(p.Checks) > 0 {
		fmt.Fprintf(&b, "\nChecks:\n%s\n", text.Indent(text.Printable(strings.TrimSpace(strings.Join(p.Checks, "\n"))), "  "))
	}
	if len(p.Trials) > 0 {
		b.WriteString("\nTried:\n")
	}
	for _, t := range p.Trials {
		fmt.Fprintf(&b, "- %s\n", text.Line(t.Text))
		if t.Error != "" && t.Experiment != "new_tests" {
			fmt.Fprintln(&b, text.Indent(text.Printable(t.Error), "    "))
		}
	}
	if len(p.Findings) > 0 {
		fmt.Fprintf(&b, "\nFound:\n%s\n", Findings(p.Findings))
	}
	return b.String()
}
