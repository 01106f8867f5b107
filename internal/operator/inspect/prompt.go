package inspect

import (
	"context"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Prompt returns the whole prompt that a step's agent was last given. If none
// is kept, given is false and the prompt is as much of the next as can be known.
func Prompt(ctx context.Context, s *site.Site, pipeline, step string) (whole string, given bool, _ error) {
	p, err := s.Client.Pipeline(ctx, pipeline)
	if err != nil {
		return "", false, err
	}
	b, err := replica.FindStep(p, step)
	if err != nil {
		return "", false, err
	}
	if b.Agent() == "" {
		return "", false, protocol.Invalidf("the step %q has no agent, and so no prompt", step)
	}
	for _, job := range slices.Backward(b.Executions()) {
		if stored, err := os.ReadFile(s.Store.Prompt(p.ID, job.Number)); err == nil {
			return string(stored), true, nil
		}
	}
	whole, err = s.Runner.Preview(ctx, jobs.New(p, b))
	return whole, false, err
}
