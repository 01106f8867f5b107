package evidence

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
)

// crud checks a passing report against what the proxy saw. Only an attempt has a proxy.
func crud(_ context.Context, c Claim) Judgement {
	sh := c.Workspace.Shell
	path, gated := product.Gate(sh.Job)
	if !gated || c.Attempt == nil || c.Attempt.Proxy == nil || !sh.Job.Step.QA.CRUD {
		return Judgement{}
	}
	report, err := readReport(sh, path)
	if err != nil {
		return Judgement{Failure: sh.FailAs(escalation.AgentBug, fmt.Errorf("gate: %w", err))}
	}
	switch verdict := qa.Check(report, c.Attempt.Proxy.Exchanges()); {
	case len(verdict.Broken) > 0:
		return reject("gate: the report passes, but the proxy saw requests fail", strings.Join(verdict.Problems(), "\n")+"\n\nThe report:\n\n"+report)
	case len(verdict.Unproven) > 0:
		return Judgement{Failure: lostResult("gate: the proxy did not see all four CRUD operations succeed", verdict.Unproven)}
	default:
		return Judgement{}
	}
}

// AppFailed judges a qa step whose application could not be started. One that
// ran and never answered is the fault of the step that the work goes back to, if there is one.
func AppFailed(ctx context.Context, sh *launch.Shell, err error) Judgement {
	switch app, ran := errors.AsType[*launch.NotStarted](err); {
	case !ran:
		return Judgement{Failure: sh.Fail(ctx, err)}
	case sh.Job.Step.OnReject == nil:
		return Judgement{Failure: &app.Failure}
	default:
		return reject("qa: the application did not start", app.Failure.Error)
	}
}
