package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
)

const (
	maxReport = 16 << 20
	// maxFindings bounds what goes back to the step that is reworked.
	maxFindings = 32 << 10
)

// writeGate writes the gate's file for an agent that gave its verdict with its
// completion. One that the agent has written itself is added to, if it
// gives no verdict, or passes work that the agent rejects.
func (a *attempt) writeGate(said report, since time.Time) error {
	if a.gate == nil || said.Verdict == "" {
		return nil
	}
	content, path := said.Findings, a.locate(a.gate.String())
	if len(evidence.Check(a.root, []evidence.Path{*a.gate}, since)) == 0 {
		own, err := a.readGate()
		gate := *a.job.Step.Gate
		written, stated := evidence.Verdict(gate, own), evidence.Verdict(gate, "Verdict: "+text.Line(said.Verdict))
		if err != nil || written != "" && (slices.Contains(gate.Fail, written) || !slices.Contains(gate.Fail, stated)) {
			return err
		}
		content = own + "\n\n" + content
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // It is part of the project.
		return err
	}
	// The verdict stands first, outside any fence, and is not outranked by a line of the findings.
	verdict := "Verdict: " + text.Line(said.Verdict) + "\n"
	report := verdict + "\n" + strings.TrimSpace(content) + "\n"
	if evidence.Verdict(*a.job.Step.Gate, report) != evidence.Verdict(*a.job.Step.Gate, verdict) {
		report = verdict + "\n" + text.Fence(content) + "\n"
	}
	return os.WriteFile(path, []byte(report), 0o644) //nolint:gosec // As above.
}

func (a *attempt) readGate() (string, error) {
	path := a.locate(a.gate.String())
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxReport) {
		return "", fmt.Errorf("%s is no file of at most %d MiB", a.gate, maxReport>>20)
	}
	content, err := os.ReadFile(path)
	return a.masker.String(text.Decode(content)), err
}

// judgeGate checks the verdict of a file written since a moment.
func (a *attempt) judgeGate(since time.Time, hints []string) *escalation.Failure {
	if a.gate == nil {
		return nil
	}
	if problems := evidence.Check(a.root, []evidence.Path{*a.gate}, since); len(problems) > 0 {
		return lostResult("gate: "+problems[0], hints)
	}
	report, err := a.readGate()
	if err != nil {
		return a.failure(escalation.AgentBug, fmt.Errorf("gate: %w", err))
	}
	switch gate, verdict := a.job.Step.Gate, evidence.Verdict(*a.job.Step.Gate, report); {
	case verdict == "":
		return a.failure(escalation.AgentBug, fmt.Errorf(`gate: %s gives no verdict; it needs a line "Verdict: WORD", with one of %s`,
			a.gate, text.List(slices.Concat(gate.Pass, gate.Fail))))
	case slices.Contains(gate.Fail, verdict):
		return a.reject(fmt.Sprintf("gate: %s gives the verdict %s", a.gate, verdict), report)
	default:
		return a.judgeCRUD(report)
	}
}

// reject fails the job with findings for the step that the work goes back to.
func (a *attempt) reject(headline, findings string) *escalation.Failure {
	if a.findings = findings; len(findings) > maxFindings { // A verdict's reasons may stand at either end.
		a.findings = text.Head(findings, maxFindings*3/4) + "\n\n" + strings.ToValidUTF8(findings[len(findings)-maxFindings/4:], "")
	}
	failure := escalation.Analyze(escalation.Rejected, headline+"\n"+text.Head(strings.TrimSpace(findings), maxQuote), nil)
	return &failure
}
