package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

// readable checks that no file of the evidence is a link to what the sandbox hides. The later checks read those files, and quote them.
func readable(ctx context.Context, c Claim) Judgement {
	job, sh := c.Workspace.Job, c.Workspace.Shell
	if job.Step.Sandbox == nil {
		return Judgement{}
	}
	files := slices.Collect(product.Files(sh.Dir, product.Declared(job)))
	for _, name := range []string{job.Step.Plan, job.Step.TaskList} {
		if name != "" {
			files = append(files, sh.Path(template.Fill(name, job.Values)))
		}
	}
	if err := sh.Vet(ctx, false, files...); err != nil {
		return Judgement{Failure: sh.FailAs(escalation.AgentBug, fmt.Errorf("a file of the evidence leads to %w", err))}
	}
	return Judgement{}
}
