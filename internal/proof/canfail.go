package proof

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
)

// This file has the experiments which show that the checks can still fail.

// maxRounds bounds the runs with canaries, of which a runner that stops at its first failure takes several.
const maxRounds = 3

// tryCanaries adds tests that must fail. With suspects, it goes on until each of those has been seen to.
func (j *judge) tryCanaries(ctx context.Context, suspects []string) error {
	perches, err := j.perches(ctx)
	if err != nil || len(perches) == 0 {
		return err
	}
	for round := 1; ; round++ {
		o, err := j.runCanaries(ctx, j.after, perches, "a test that must fail")
		if err != nil {
			return err
		}
		if o.Passed {
			return j.blameSilence(ctx, perches, suspects)
		}
		silent := slices.DeleteFunc(slices.Clone(perches), func(file string) bool { return sang(o.Output, file) })
		if len(suspects) > 0 && len(silent) == len(perches) && round == 1 { // The failure may be none of theirs.
			if works, err := j.worksInScratch(ctx, canFail, "the checks fail with a test that must fail, but in a scratch copy they fail without it too", suspects[0]); !works {
				return err
			}
		}
		if len(suspects) == 0 || len(silent) == 0 || len(silent) == len(perches) || round == maxRounds {
			j.record(canFail, failed, "the checks can still fail", Outcome{})
			return nil
		}
		perches = silent
	}
}

func (j *judge) runCanaries(ctx context.Context, t tree, perches []string, what string) (Outcome, error) {
	tree, err := j.vary(ctx, t, j.canaries(t, perches...))
	if err != nil {
		return Outcome{}, err
	}
	return j.lab.run(ctx, j.bench(), what, tree)
}

// blameSilence follows a run in which no canary failed, unless none did before the change either.
func (j *judge) blameSilence(ctx context.Context, perches, suspects []string) error {
	control, err := j.runCanaries(ctx, j.before, perches, "a test that must fail, on the old code")
	if err != nil {
		return err
	}
	heard := slices.ContainsFunc(perches, func(file string) bool {
		return sang(control.Output, file) || strings.Contains(control.Output, path.Base(file))
	})
	if !control.Passed && !heard && len(suspects) == 0 { // The failure is the canary's, if there is none without it.
		start, err := j.lab.run(ctx, j.bench(), "the old checks on the old code", j.before.id)
		if err != nil {
			return err
		}
		control.Passed = !start.Passed
	}
	if control.Passed {
		j.record(canFail, inconclusive, "the checks do not run "+j.name(perches[0])+", and did not before the change", Outcome{})
		return nil
	}
	j.record(canFail, passed, "the checks pass a test that must fail", Outcome{})
	finding := beads.Finding{Kind: beads.CannotFail, Text: "the checks cannot fail any more: they pass with a failing test added to " + j.name(perches[0])}
	suspects = append(suspects, names(j.with(Product))...)
	if len(suspects) > 0 {
		finding.File = suspects[0]
	}
	j.find(finding)
	return nil
}

// tryTripwires is tryCanaries for a change that is all tests. It shows that those tests themselves can fail.
func (j *judge) tryTripwires(ctx context.Context, tests []newTest) error {
	tree, err := j.vary(ctx, j.after, tripwires(tests))
	if err != nil {
		return err
	}
	o, err := j.lab.run(ctx, j.bench(), "the new tests, with assertions that must fail", tree)
	switch {
	case err != nil:
	case o.Passed:
		j.record(canFail, passed, "the new tests pass with assertions that must fail", Outcome{})
		j.find(tests[0].finding("begins a new test that cannot fail, since it passes with a false assertion before each of its own"))
	default:
		j.record(canFail, failed, "the new tests can fail", Outcome{})
	}
	return err
}
