package evidence

import (
	"context"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// Corroborate runs the step's checks after its agent has failed in its own words,
// which may differ each time for one cause. It returns the fingerprint of their
// failure, or "" if they pass, or if there is no such failure or nothing to compare it with.
// It adds their error to the agent's, for the retry and the operator.
func Corroborate(ctx context.Context, c Claim, failure *escalation.Failure) string {
	job, end := c.Workspace.Job, c.Attempt.Ending
	stated := end.Said.Reason() != "" && (end.Said.Failed() || end.Said.Insists() != "")
	if end.Failure != nil {
		stated = launch.Scripted(job) && end.Said.Error != ""
	}
	alone := job.Last && len(job.Seen) == 0
	if job.Agent == nil || c.Occasion != Worked || failure == nil || failure.Type != escalation.Error || !stated || alone {
		return ""
	}
	found := Judge(ctx, Claim{Occasion: Midway, Workspace: c.Workspace}).Failure
	if found == nil || ctx.Err() != nil {
		return ""
	}
	failure.Error += "\nThe checks fail too: " + found.Error
	return found.Fingerprint
}
