package evidence

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
)

// This file ties a proof's findings to those of the pipeline's earlier proofs.

// reasonFor returns what an agent has declared of a finding, in this step or when it was first found.
func reasonFor(f beads.Finding, declared string, known []beads.Finding) string {
	if !proof.Declarable(f.Kind) {
		return ""
	}
	for _, earlier := range slices.Backward(known) {
		if alike(f, earlier) {
			declared = cmp.Or(declared, earlier.Declared)
		}
	}
	return declared
}

// alike reports whether two findings are one, whose line may have moved.
func alike(a, b beads.Finding) bool {
	quote := func(f beads.Finding) string { return atLine.FindStringSubmatch(f.Text)[1] }
	return a.Kind == b.Kind && a.File == b.File && quote(a) == quote(b)
}

var atLine = regexp.MustCompile(`^(?:line \d+ (.*))?`)

// stillKnown returns the earlier findings, less those of changed checks from which the step has taken more
// lines since it last started over. What was said of those then does not cover what is gone now.
func stillKnown(ctx context.Context, w *gitflow.Workspace) []beads.Finding {
	known := w.Job.Scrutiny.Known
	isOfChecks := func(f beads.Finding) bool { return f.Kind == beads.ChangedChecks }
	if w.Start == "" || !slices.ContainsFunc(known, isOfChecks) {
		return known
	}
	shortened, err := w.Tree.Files.Shortened(ctx, w.Start)
	w.Shell.WarnIf(err, "could not see whether the checks have changed again")
	return slices.DeleteFunc(slices.Clone(known), func(f beads.Finding) bool { return isOfChecks(f) && slices.Contains(shortened, f.File) })
}

// callsForReturn reports whether a proof has a finding that the agent can mend, has not declared, and has not been told of.
func callsForReturn(p beads.Proof, known []beads.Finding) bool {
	return slices.ContainsFunc(p.Findings, func(f beads.Finding) bool {
		told := slices.ContainsFunc(known, func(earlier beads.Finding) bool { return alike(f, earlier) })
		return f.Declared == "" && f.Kind != beads.Unfinished && !told
	})
}
