// Package loop is a coding agent that works straight on a model's API, and goes
// on until its work is verified.
//
// The inner loop calls the model and runs its tools. The outer one verifies the
// work after each such iteration, and tells the model what is still wrong.
//
// This package links no provider. Packages anthropic, openai and google below it
// each make a [Model], and package models makes one from a name. They are tested
// against mocks, not against the live providers.
package loop

import (
	"context"
	"iter"
	"time"

	"github.com/ralphfactory/ralph-factory/meter"
)

// Agent is the settings of a loop. Only Model is required. Runs share nothing,
// so several may go on at once.
type Agent struct {
	Model Model
	// Instructions are the system prompt.
	Instructions string
	Tools        []Tool
	// Workspace, if set, adds the tools that read and change its files.
	Workspace *Workspace

	// Verify judges the work after each iteration, and must heed its context. An
	// error ends the run. If it is nil, a model that has finished is believed.
	Verify func(context.Context, Iteration) (Verdict, error)

	// MaxSteps caps the model's turns in one iteration. The default is 50.
	MaxSteps int
	Limits   Limits
	// Price replaces the model's entry in the built-in table of prices.
	Price   *meter.Price
	Context Context
	Retry   Retry

	// The callbacks may be nil. They are called on the goroutine of the run.
	OnIterationStart func(number int)
	OnIterationEnd   func(Iteration)
	OnSummary        func(Summary)
}

// Verdict is a verifier's answer. The model is told the Reason if it has not passed.
type Verdict struct {
	Passed bool
	Reason string
}

// Iteration is one pass of the inner loop, and the verdict on it.
type Iteration struct {
	// Number counts from 1.
	Number int
	// Text is the last thing that the model said in it.
	Text             string
	Turns, ToolCalls int
	// Finished reports that the model ended it, and no limit did.
	Finished bool
	Usage    meter.Usage
	Verdict  Verdict
}

// Result is how a run went. A run that fails or is cancelled reports what it had done so far.
type Result struct {
	// Text is the last thing that the model said.
	Text string
	Stop Stop
	// Reason is the verifier's last.
	Reason string
	// Iterations has an entry for each that was begun.
	Iterations []Iteration
	// Usage includes the calls that made summaries.
	Usage meter.Usage
}

// Retry says how a model call is repeated after a rate limit, a fault of the
// provider or a broken stream.
type Retry struct {
	// Times is how often. The default is 3, and a negative number means never.
	Times int
	// Backoff is the first wait, and doubles. The default is half a second. A
	// wait that the provider names takes its place.
	Backoff time.Duration
	// MaxWait is the most that one call spends waiting. The default is 10 seconds.
	MaxWait time.Duration
	// LimitWait, if set, takes the place of Times and MaxWait for a rate limit
	// that comes after the model's first reply, when giving up would lose work.
	LimitWait time.Duration
}

// Run works on the prompt until the work is verified, a limit is reached or ctx
// ends. None of these is an error: the result says which it was. A provider's
// failure is an [*Error].
func (a Agent) Run(ctx context.Context, prompt string, files ...File) (Result, error) {
	return a.execute(ctx, Message{Role: User, Text: prompt, Files: files}, func(Event) {})
}

// Stream is [Agent.Run] that yields events as they happen. The last is [Done],
// with what Run would return; only it can come with an error. Leaving the range
// cancels the run.
func (a Agent) Stream(ctx context.Context, prompt string, files ...File) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		wanted := true
		result, err := a.execute(ctx, Message{Role: User, Text: prompt, Files: files}, func(e Event) {
			wanted = wanted && yield(e, nil)
			if !wanted {
				cancel()
			}
		})
		if wanted {
			yield(Event{Kind: Done, Result: result, Usage: result.Usage}, err)
		}
	}
}
