// Package proof tests a change's checks, since whoever made the change could change them too.
//
// It runs experiments on variants of the change's git tree, which work in any
// language, and reads the change for the few things that they cannot see.
package proof

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Subject is a change to be judged, and the means to do so.
type Subject struct {
	// Git is in the repository, and Prefix is the project's folder within it, or "".
	Git    git.Git
	Prefix string
	// Before and After name trees or commits.
	Before, After string
	// Listing, if set, is of Before.
	Listing *Listing
	// Handed, if set, lies between them. It has tests that others wrote for whoever made the rest of the change.
	Handed string
	// Checks are the commands that the benches run. With none, the change is only read.
	Checks []string
	// Globs correct the conventions for what is a check, as in [RoleOf].
	Globs []string
	// Bench runs the experiments.
	Bench Bench
	// Fresh, if set, runs the checks in a fresh checkout. If it is not, they must be known to pass on After.
	Fresh Bench
	// FreshIsBench reports that the two are the same, so that no tree is run on both.
	FreshIsBench bool
	// Ignored lists files that git ignores, which may explain why a fresh checkout fails.
	Ignored []string
	// Took is how long the checks take, if that is known.
	Took time.Duration
	// Start is the outcome of the checks on Before, if that is known.
	Start *Outcome
	// Memory may be nil.
	Memory Memory
}

// maxPerKind bounds the findings of one kind.
const maxPerKind = 10

// Judge returns the proof of a change. With an error it returns what it had found until then, and a finding that says so.
func Judge(ctx context.Context, s Subject) (beads.Proof, error) {
	j := &judge{proof: beads.Proof{Checks: s.Checks}, lab: lab{memory: s.Memory, known: map[string]Outcome{}, longest: s.Took}}
	err := j.examine(ctx, s)
	if err != nil {
		j.find(Unfinished(err).Findings...)
	}
	p := j.proof
	p.Findings = bounded(p.Findings)
	switch {
	case len(p.Findings) > 0:
		p.Verdict = beads.Doubted
	case len(s.Checks) == 0:
		p.Verdict = beads.Unchecked
	case j.proven:
		p.Verdict = beads.Proven
	default:
		p.Verdict = beads.Checked
	}
	return p, err
}

// Weakens reads a change that may have to alter tests, but has no call to lose any. It returns
// what the change skips, silences or special-cases, and a finding if fewer tests are left.
func Weakens(ctx context.Context, s Subject) ([]beads.Finding, error) {
	s.Checks = nil
	j := &judge{}
	if err := j.examine(ctx, s); err != nil {
		return nil, err
	}
	count := func(v version, role Role) int {
		if role == Test && v.exists() {
			return max(1, len(v.tests.Tests()))
		}
		return len(v.tests.Tests())
	}
	lost, from := 0, ""
	for _, f := range j.files {
		n := count(f.before, f.role) - count(f.after, f.role)
		if lost += n; n > 0 {
			from = f.name
		}
	}
	if lost > 0 {
		j.find(beads.Finding{Kind: beads.ChangedChecks, File: from, Text: "tests have been removed"})
	}
	return j.proof.Findings, nil
}

// Unfinished returns the proof of a change that an error has kept from being judged.
func Unfinished(err error) beads.Proof {
	return beads.Proof{Verdict: beads.Doubted, Findings: []beads.Finding{{Kind: beads.Unfinished, Text: "the checks could not be tested to the end: " + err.Error()}}}
}

// judge gathers one proof.
type judge struct {
	*change
	lab   lab
	proof beads.Proof
	// proven is set once the new tests have failed on the old code.
	proven bool
	// counted is how many of the lab's runs belong to trials that have been recorded.
	counted int
}

func (j *judge) find(findings ...beads.Finding) {
	j.proof.Findings = append(j.proof.Findings, findings...)
}

func (j *judge) examine(ctx context.Context, s Subject) (err error) {
	if s.Listing == nil {
		s.Listing = List(ctx, s.Git, s.Before)
	}
	if s.Listing.err != nil {
		return s.Listing.err
	}
	j.change, err = newChange(ctx, newObjects(s.Git), s, s.Listing.tree)
	if err != nil {
		return err
	}
	if len(j.files) == 0 {
		j.find(beads.Finding{Kind: beads.EmptyChange, Text: "nothing has changed"})
		return nil
	}
	j.find(slices.Concat(j.readMarks(), j.readEmptyTests(), j.readDeadTests())...)
	// These often see the same lines, so the first that finds anything speaks for all.
	for _, read := range []func(context.Context) ([]beads.Finding, error){j.readHardCoded, j.readBorrowed, j.readStubs, j.readPins, j.readTestWords, j.readFixtureUse, j.readLookalikes} {
		fitted, err := read(ctx)
		if err != nil {
			return err
		}
		if len(fitted) > 0 {
			j.find(fitted...)
			break
		}
	}
	if len(s.Checks) == 0 {
		return nil
	}
	return j.experiment(ctx)
}

// bounded keeps the first findings of each kind, and counts the rest in the last that it keeps.
func bounded(findings []beads.Finding) []beads.Finding {
	total, seen := map[beads.FindingKind]int{}, map[beads.FindingKind]int{}
	for _, f := range findings {
		total[f.Kind]++
	}
	var kept []beads.Finding
	for _, f := range findings {
		seen[f.Kind]++
		if more := total[f.Kind] - maxPerKind; seen[f.Kind] == maxPerKind && more > 0 {
			f.Text += fmt.Sprintf(" (and %d more of this kind)", more)
		}
		if seen[f.Kind] <= maxPerKind {
			kept = append(kept, f)
		}
	}
	return kept
}

// Declarable reports whether a finding of this kind can be what a task asks for, so that an agent may declare it.
func Declarable(kind beads.FindingKind) bool {
	return kind == beads.ChangedChecks || kind == beads.SkippedTest || kind == beads.SuppressedLint
}
