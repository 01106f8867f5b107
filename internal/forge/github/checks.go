package github

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// checkContext is a check run or, if it has a Context, a commit status.
type checkContext struct {
	DatabaseID                                                 int64
	Name, Status, Conclusion, DetailsURL, Title, Summary, Text string
	CheckSuite                                                 struct {
		Status      string
		WorkflowRun *struct {
			Event    string
			Workflow struct{ Name string }
		}
	}

	Context, State, Description, TargetURL string
}

var rollupContexts = connection[checkContext]{"StatusCheckRollup", "contexts", "first: 100", `
	... on CheckRun {databaseId name status conclusion detailsUrl title summary text checkSuite {status workflowRun {event workflow {name}}}}
	... on StatusContext {context state description targetUrl}`}

// Checks implements [forge.Forge].
func (c *client) Checks(ctx context.Context, p forge.Pull, commit string) (checks []forge.Check, _ error) {
	at, err := parse(p.URL)
	if err != nil {
		return nil, err
	}
	var found struct {
		Object struct {
			StatusCheckRollup struct {
				ID       string
				Contexts page[checkContext]
			}
		}
	}
	fields := "object(oid: $commit) {... on Commit {statusCheckRollup {id " + rollupContexts.first() + "}}}"
	if err := c.inRepository(ctx, at, "$commit: GitObjectID!", fields, variables{"commit": commit}, &found); err != nil {
		return nil, err
	}
	rollup := found.Object.StatusCheckRollup
	contexts, err := rollupContexts.all(ctx, c, at.host, rollup.ID, rollup.Contexts)
	// A check that is run again gets a higher id.
	slices.SortStableFunc(contexts, func(a, b checkContext) int { return cmp.Compare(a.DatabaseID, b.DatabaseID) })
	latest := map[string]forge.Check{}
	for _, run := range contexts {
		check, event := run.plain()
		latest[check.Name+"\n"+event] = check
	}
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		checks = append(checks, latest[key])
	}
	return checks, err
}

// plain also returns the event that started the check's workflow, since a push and a pull request each start one.
func (c checkContext) plain() (_ forge.Check, event string) {
	if c.Context != "" {
		return forge.Check{Name: c.Context, URL: c.TargetURL, Outcome: outcomeOf(c.State), Summary: c.Description}, ""
	}
	check := forge.Check{Name: c.Name, URL: c.DetailsURL, Outcome: outcomeOf(c.Conclusion), Summary: strings.TrimSpace(c.Title + "\n" + c.Summary + "\n" + c.Text)}
	run := c.CheckSuite.WorkflowRun
	if run != nil {
		check.Name, check.Job, event = run.Workflow.Name+" / "+c.Name, strconv.FormatInt(c.DatabaseID, 10), run.Event
	}
	// A workflow's later jobs are not listed until those that they need have ended.
	if c.Status != "COMPLETED" || run != nil && c.CheckSuite.Status != "COMPLETED" {
		check.Outcome = forge.Pending
	}
	return check, event
}

func outcomeOf(word string) forge.Outcome {
	switch word {
	case "SUCCESS":
		return forge.Passed
	case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
		return forge.Failed
	case "PENDING", "EXPECTED":
		return forge.Pending
	default:
		return forge.Void
	}
}
