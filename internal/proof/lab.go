package proof

import (
	"context"
	"time"
)

// Outcome is how one run of the checks ended.
type Outcome struct {
	Passed bool `json:"passed"`
	// Error says briefly how they failed, and Fingerprint is equal for two failures that are the same.
	Error       string `json:"error,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Output is what a run that failed printed, or the end of that.
	Output string `json:"output,omitempty"`
}

// Bench runs a project's checks on the files of a git tree, away from the project's folder. What says which experiment
// that is, for a log. The end of ctx is a failure of the checks, and an error means that they could not be started.
type Bench func(ctx context.Context, what, tree string) (Outcome, error)

// Memory keeps outcomes by tree, for one set of checks.
type Memory interface {
	Recall(key string) (Outcome, bool)
	Remember(key string, o Outcome)
}

// A run may take patience times as long as the longest before it, and at least minRunLimit.
// Old code under new tests may never end, and that must not use up a night.
const (
	patience    = 10
	minRunLimit = time.Minute
)

// lab runs the checks on trees, each at most once unless it is asked to again.
type lab struct {
	memory Memory
	known  map[string]Outcome
	// runs counts those that were really made, and longest is the time of the longest that ended by itself.
	runs    int
	longest time.Duration
}

// station is a bench, and the name that keeps its outcomes apart from another's.
type station struct {
	name  string
	bench Bench
	// installs reports that the bench's runs begin with a setup, which takes a time of its own.
	installs bool
}

func (l *lab) recall(key string) (Outcome, bool) {
	if o, known := l.known[key]; known || l.memory == nil {
		return o, known
	}
	return l.memory.Recall(key)
}

// run returns the outcome of the checks on a tree.
func (l *lab) run(ctx context.Context, at station, what, tree string) (Outcome, error) {
	key := at.name + "-" + tree
	if o, known := l.recall(key); known {
		return o, nil
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if l.longest > 0 && !at.installs {
		defer time.AfterFunc(max(minRunLimit, patience*l.longest), cancel).Stop()
	}
	began := time.Now()
	o, err := at.bench(limited, what, tree)
	l.runs++
	switch {
	case ctx.Err() != nil:
		return o, context.Cause(ctx)
	case limited.Err() != nil:
		o = Outcome{Error: "the checks did not end within " + time.Since(began).Round(time.Second).String(), Output: o.Output}
	case err != nil:
		return o, err
	default:
		l.longest = max(l.longest, time.Since(began))
	}
	l.known[key] = o
	if l.memory != nil {
		l.memory.Remember(key, o)
	}
	return o, nil
}

// runTwice is run for a failure that would be blamed on the change: it must come again.
// It reports the checks as flaky, with their failure, if they pass the second time.
func (l *lab) runTwice(ctx context.Context, at station, what, tree string) (o Outcome, flaky bool, err error) {
	o, err = l.run(ctx, at, what, tree)
	if err != nil || o.Passed {
		return o, false, err
	}
	at.name += "-again"
	again, err := l.run(ctx, at, what+", again", tree)
	return o, again.Passed, err
}
