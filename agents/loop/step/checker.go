package step

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// errNoProgress ends a loop whose further iterations would be of no use.
var errNoProgress = errors.New("no progress")

// handOvers are the factory's tools that end an attempt with its work undone.
var handOvers = []string{"declare_blocked", "submit_chunks"}

// checker makes a verifier of the step's evidence.
type checker struct {
	verify     func(context.Context) string
	handedOver bool
	// last is the fingerprint of what was wrong after the iteration before.
	last string
}

func (c *checker) observe(e loop.Event) {
	if e.Kind == loop.ToolReturned && !e.Output.Failed && slices.Contains(handOvers, e.Call.Tool) {
		c.handedOver = true
	}
}

func (c *checker) judge(ctx context.Context, it loop.Iteration) (loop.Verdict, error) {
	if c.handedOver || c.verify == nil {
		return loop.Verdict{Passed: c.handedOver || it.Finished}, nil
	}
	wrong := c.verify(ctx)
	if wrong == "" {
		return loop.Verdict{Passed: true}, nil
	}
	before := c.last
	c.last = escalation.Analyze(escalation.Error, "", strings.NewReader(wrong)).Fingerprint
	if c.last == before && it.Finished && it.ToolCalls == 0 {
		return loop.Verdict{}, errNoProgress
	}
	return loop.Verdict{Reason: wrong}, nil
}
