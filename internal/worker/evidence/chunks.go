package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// A split returns this many chunks.
const minChunks, maxChunks = 2, 8

// chunked checks what a split has returned.
func chunked(_ context.Context, c Claim) Judgement {
	var problem string
	switch chunks := c.Attempt.Ending.Said.Chunks; {
	case len(chunks) == 0:
		return c.noSignOfWork(lostResult("the agent was asked to split the work, and returned no chunks", c.hints()))
	case len(chunks) < minChunks || len(chunks) > maxChunks:
		problem = fmt.Sprintf("a split must return %d to %d chunks, not %d", minChunks, maxChunks, len(chunks))
	case slices.ContainsFunc(chunks, func(chunk string) bool { return strings.TrimSpace(chunk) == "" }):
		problem = "a chunk of the split is empty"
	default:
		return Judgement{}
	}
	return Judgement{Failure: new(escalation.Analyze(escalation.AgentBug, problem, nil))}
}
