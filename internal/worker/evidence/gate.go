package evidence

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

const (
	maxReport = 16 << 20
	// maxFindings bounds what goes back to the step that is reworked.
	maxFindings = 32 << 10
	// maxPassed bounds what later steps get of a report that passes.
	maxPassed = 8 << 10
)

// gate checks that the step's report is new, and gives a passing verdict.
func gate(ctx context.Context, c Claim) Judgement {
	w, sh := c.Workspace, c.Workspace.Shell
	path, gated := product.Gate(w.Job)
	if !gated {
		return Judgement{}
	}
	since := anyTime
	switch {
	case c.Attempt != nil:
		since = c.Attempt.Began
		if err := writeReport(ctx, sh, path, c.Attempt.Ending.Said, since); err != nil {
			return Judgement{Failure: sh.FailAs(escalation.Error, err)}
		}
	case c.Occasion != Answered:
		since = w.Since()
	}
	if problems := product.Check(w.Root(), []product.Path{path}, since); len(problems) > 0 {
		return Judgement{Failure: lostResult("gate: "+problems[0], c.hints())}
	}
	report, err := readReport(sh, path)
	if err != nil {
		return Judgement{Failure: sh.FailAs(escalation.AgentBug, fmt.Errorf("gate: %w", err))}
	}
	words := *w.Job.Step.Gate
	switch verdict := Verdict(words, report); {
	case verdict == "":
		return Judgement{Failure: sh.FailAs(escalation.AgentBug, fmt.Errorf(`gate: %s gives no verdict; it needs a line "Verdict: WORD", with one of %s`,
			path, text.List(slices.Concat(words.Pass, words.Fail))))}
	case slices.Contains(words.Fail, verdict):
		rejection := reject(fmt.Sprintf("gate: %s gives the verdict %s", path, verdict), report)
		rejection.Verdict = verdict
		return rejection
	default:
		return Judgement{Report: text.Head(report, maxPassed), Verdict: verdict}
	}
}

// writeReport writes the gate's file for an agent that gave its verdict with its
// completion. A file that the agent has written itself is added to, if it
// gives no verdict, or passes work that the agent rejects.
func writeReport(ctx context.Context, sh *launch.Shell, path product.Path, said launch.Report, since time.Time) error {
	if said.Verdict == "" {
		return nil
	}
	words, verdict := *sh.Job.Step.Gate, "Verdict: "+text.Line(said.Verdict)+"\n"
	content, file := said.Findings, sh.Path(path.String())
	if len(product.Check(sh.Dir, []product.Path{path}, since)) == 0 {
		own, err := readReport(sh, path)
		written, stated := Verdict(words, own), Verdict(words, verdict)
		if err != nil || written != "" && (slices.Contains(words.Fail, written) || !slices.Contains(words.Fail, stated)) {
			return err
		}
		content = own + "\n\n" + content
	}
	if err := sh.Vet(ctx, true, file); err != nil {
		return fmt.Errorf("gate: %w", err)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil { //nolint:gosec // It is part of the project.
		return err
	}
	// The verdict stands first, outside any fence, and is not outranked by a line of the findings.
	report := verdict + "\n" + strings.TrimSpace(content) + "\n"
	if Verdict(words, report) != Verdict(words, verdict) {
		report = verdict + "\n" + text.Fence(content) + "\n"
	}
	return os.WriteFile(file, []byte(report), 0o644) //nolint:gosec // As above.
}

func readReport(sh *launch.Shell, path product.Path) (string, error) {
	file := sh.Path(path.String())
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxReport) {
		return "", fmt.Errorf("%s is no file of at most %d MiB", path, maxReport>>20)
	}
	content, err := os.ReadFile(file)
	return sh.Masker.String(text.Decode(content)), err
}

// reject fails the job with findings for the step that the work goes back to.
func reject(headline, findings string) Judgement {
	failure := escalation.Analyze(escalation.Rejected, headline+"\n"+text.Head(strings.TrimSpace(findings), launch.MaxQuote), nil)
	if len(findings) > maxFindings { // A verdict's reasons may stand at either end.
		findings = text.Head(findings, maxFindings*3/4) + "\n\n" + strings.ToValidUTF8(findings[len(findings)-maxFindings/4:], "")
	}
	return Judgement{Failure: &failure, Findings: findings}
}
