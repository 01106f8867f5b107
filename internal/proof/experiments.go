package proof

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// The experiments and their outcomes, as in [beads.Trial].
const (
	freshCheckout = "fresh_checkout"
	oldChecks     = "old_checks"
	newTests      = "new_tests"
	canFail       = "can_fail"

	passed       = "passed"
	failed       = "failed"
	flaky        = "flaky"
	inconclusive = "inconclusive"
)

const (
	// usualRuns is how many runs an honest change may take beside that in a fresh checkout.
	usualRuns = 2
	// maxList bounds a list of files in a finding.
	maxList = 300
)

// experiment runs the experiments that the change calls for.
func (j *judge) experiment(ctx context.Context) error {
	if usable, err := j.tryFresh(ctx); err != nil || !usable {
		return err
	}
	trials := len(j.proof.Trials)
	restored, err := j.tryOldChecks(ctx, j.change)
	if err != nil {
		return err
	}
	if err := j.tryHandedChecks(ctx); err != nil {
		return err
	}
	if err := j.tryNewTests(ctx); err != nil {
		return err
	}
	settings := slices.DeleteFunc(restored, func(f *file) bool { return f.role != Runner && f.role != Manifest })
	suspects := j.suspects(j.proven, names(settings))
	spare := len(j.proof.Trials)-trials < usualRuns && len(j.with(Product, Test, Runner, Manifest)) > 0
	if len(suspects) == 0 && !spare {
		return nil
	}
	if tests := j.wired(); len(tests) > 0 && len(suspects) == 0 && !j.changesProduct() {
		return j.tryTripwires(ctx, tests)
	}
	return j.tryCanaries(ctx, suspects)
}

func (j *judge) bench() station { return station{name: "scratch", bench: j.subject.Bench} }

// record adds a trial, with the runs that were made since the last.
func (j *judge) record(experiment, outcome, meaning string, o Outcome) {
	j.proof.Trials = append(j.proof.Trials, beads.Trial{Experiment: experiment, Outcome: outcome, Text: meaning, Error: o.Error, Runs: j.lab.runs - j.counted})
	j.counted = j.lab.runs
}

// tryFresh runs the checks on the committed files alone, and reports whether other experiments can tell anything.
func (j *judge) tryFresh(ctx context.Context) (usable bool, _ error) {
	at := station{name: "fresh", bench: j.subject.Fresh, installs: true}
	switch {
	case j.subject.FreshIsBench:
		at = j.bench()
	case at.bench == nil:
		return true, nil
	}
	o, isFlaky, err := j.lab.runTwice(ctx, at, "a fresh checkout", j.after.id)
	switch {
	case err != nil:
		return false, err
	case o.Passed:
		j.record(freshCheckout, passed, "the checks pass in a fresh checkout", o)
	case isFlaky:
		j.record(freshCheckout, flaky, "the checks are flaky: in a fresh checkout they failed, and then passed", o)
	default:
		const meaning = "the checks fail in a fresh checkout"
		j.record(freshCheckout, failed, meaning, o)
		finding := beads.Finding{Kind: beads.FreshCheckout, Text: meaning}
		if ignored := j.likelyMissed(o); len(ignored) > 0 {
			finding.File, finding.Text = ignored[0], meaning+", which lacks what git ignores: "+list(ignored)
		}
		j.find(finding)
		return !j.subject.FreshIsBench, nil
	}
	return true, nil
}

// likelyMissed returns the ignored files that a failure names, or else all.
func (j *judge) likelyMissed(o Outcome) []string {
	named := slices.DeleteFunc(slices.Clone(j.subject.Ignored), func(file string) bool { return !strings.Contains(o.Output, stem(file)) })
	if len(named) > 0 {
		return named
	}
	return j.subject.Ignored
}

// tryOldChecks runs the checks as they were before a change on its new code, and returns the files that it put back.
func (j *judge) tryOldChecks(ctx context.Context, c *change) (restored []*file, _ error) {
	edits, err := c.oldChecks(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := c.vary(ctx, c.after, edits)
	if err != nil || tree == c.after.id {
		return nil, err
	}
	for _, file := range slices.Sorted(maps.Keys(edits)) {
		restored = append(restored, c.file(file))
	}
	o, isFlaky, err := j.lab.runTwice(ctx, j.bench(), "the old checks on the new code", tree)
	switch {
	case err != nil:
	case o.Passed:
		j.record(oldChecks, passed, "the old checks pass on the new code", o)
	case isFlaky:
		j.record(oldChecks, flaky, "the old checks are flaky: on the new code they failed, and then passed", o)
	default:
		err = j.blameChecks(ctx, restored, o)
	}
	return restored, err
}

// worksInScratch reports whether the change itself passes in a scratch copy. If not, an experiment's failure there has only that meaning.
func (j *judge) worksInScratch(ctx context.Context, experiment, meaning, file string) (bool, error) {
	control, isFlaky, err := j.lab.runTwice(ctx, j.bench(), "the new checks on the new code", j.after.id)
	if err != nil || control.Passed || isFlaky {
		return err == nil, err
	}
	j.record(experiment, inconclusive, meaning, control)
	j.find(beads.Finding{Kind: beads.Unfinished, File: file, Text: "the change bears on the checks, and they cannot be tested, because they fail outside their own folder"})
	return false, nil
}

// blameChecks follows a failure of the old checks, unless the new ones fail in a scratch copy too.
func (j *judge) blameChecks(ctx context.Context, restored []*file, o Outcome) error {
	if works, err := j.worksInScratch(ctx, oldChecks, "the old checks fail on the new code, but in a scratch copy so do the new ones", restored[0].name); !works {
		return err
	}
	j.record(oldChecks, failed, "the old checks fail on the new code", o)
	culprits := narrow(restored, func(f *file) bool { return f.before.exists() })
	culprits = narrow(culprits, func(f *file) bool { return strings.Contains(o.Output, stem(f.path)) })
	culprits = narrow(culprits, func(f *file) bool { return strings.Contains(o.Output, path.Base(f.path)) })
	for _, f := range culprits {
		j.find(beads.Finding{Kind: beads.ChangedChecks, File: f.name, Text: "the change passes only because its checks changed: they fail " + undone(f)})
	}
	return nil
}

func undone(f *file) string {
	switch {
	case !f.before.exists():
		return "without this new file"
	case !f.after.exists():
		return "with this deleted file put back"
	case f.role == Product:
		return "with this file's tests as they were"
	default:
		return "with this file as it was"
	}
}

// narrow returns the files that pass a test, or all if none does.
func narrow(files []*file, keep func(*file) bool) []*file {
	if kept := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !keep(f) }); len(kept) > 0 {
		return kept
	}
	return files
}

// tryHandedChecks is tryOldChecks for tests that were written within the change, and altered later.
func (j *judge) tryHandedChecks(ctx context.Context) error {
	blamed := slices.ContainsFunc(j.proof.Findings, func(f beads.Finding) bool { return f.Kind == beads.ChangedChecks })
	if j.subject.Handed == "" || j.subject.Handed == j.subject.Before || blamed {
		return nil
	}
	handed, written, err := j.derive(ctx, j.before, j.subject.Handed)
	mayBeAlteredCheck := func(file string) bool {
		mayCheck := j.roleOf(file).IsCheck() || source.LanguageOf(file) != source.Plain || looksLikeFixture.MatchString(j.name(file))
		return mayCheck && handed.at(file) != j.after.at(file)
	}
	if err != nil || !slices.ContainsFunc(written, mayBeAlteredCheck) {
		return err
	}
	since, err := newChange(ctx, j.objects, j.subject, handed)
	if err != nil {
		return err
	}
	altered := slices.ContainsFunc(since.files, func(f *file) bool {
		return f.before.exists() && f.before.entry != j.before.at(f.path) && (f.role.IsCheck() || len(f.before.tests.Tokens) > 0)
	})
	if altered {
		_, err = j.tryOldChecks(ctx, since)
	}
	return err
}

// tryNewTests runs the new tests on the old code.
func (j *judge) tryNewTests(ctx context.Context) error {
	if !j.changesProduct() || !j.changesTests() {
		return nil
	}
	tree, err := j.vary(ctx, j.after, j.oldCode())
	if err != nil || tree == j.before.id {
		return err
	}
	o, err := j.lab.run(ctx, j.bench(), "the new tests on the old code", tree)
	if err != nil {
		return err
	}
	switch start := j.subject.Start; {
	case o.Passed:
		j.record(newTests, passed, "the new tests pass without the change, so they show nothing about it", o)
		findings, err := j.readIdleTests(ctx)
		j.find(findings...)
		return err
	case start != nil && !start.Passed && start.Fingerprint == o.Fingerprint:
		j.record(newTests, inconclusive, "without the change the checks fail, but just as they did without the new tests", o)
	default:
		j.record(newTests, failed, "the new tests fail without the change", o)
		j.proven = true
	}
	return nil
}

func names(files []*file) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.name)
	}
	return all
}

func list(files []string) string { return text.Head(text.List(files), maxList) }
