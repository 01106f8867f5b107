package jsonview

import (
	"io"

	"github.com/ralphfactory/ralph-factory/beads"
)

type proof struct {
	Verdict  beads.Verdict `json:"verdict"`
	Findings []finding     `json:"findings"`
	Checks   []string      `json:"checks"`
	Trials   []trial       `json:"trials"`
}

type finding struct {
	Kind     beads.FindingKind `json:"kind"`
	File     *string           `json:"file"`
	Text     string            `json:"text"`
	Declared *string           `json:"declared"`
}

type trial struct {
	Experiment string  `json:"experiment"`
	Outcome    string  `json:"outcome"`
	Text       string  `json:"text"`
	Error      *string `json:"error"`
	Runs       int     `json:"runs"`
}

// Proof writes the object of proof --json, which is null for no proof.
func Proof(w io.Writer, p *beads.Proof) error { return writeIndented(w, proofOf(p)) }

func proofOf(p *beads.Proof) *proof {
	if p == nil {
		return nil
	}
	return &proof{
		Verdict:  p.Verdict,
		Findings: viewsOf(p.Findings, func(f beads.Finding) finding { return finding{f.Kind, orNull(f.File), f.Text, orNull(f.Declared)} }),
		Checks:   append([]string{}, p.Checks...),
		Trials:   viewsOf(p.Trials, func(t beads.Trial) trial { return trial{t.Experiment, t.Outcome, t.Text, orNull(t.Error), t.Runs} }),
	}
}
