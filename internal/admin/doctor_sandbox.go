package admin

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// diagnoseSandbox calls a sandbox that does not work a problem only if something is to run in it on this machine.
func (a Admin) diagnoseSandbox(ctx context.Context, config workflows.Config, named []*workflows.Workflow) Finding {
	used := config.Sandbox != nil || slices.ContainsFunc(named, loader.Confines)
	switch tool, err := sandbox.Find(ctx, a.loader.Agents.Getenv); {
	case err != nil && used:
		return Finding{"sandbox", "it is on, and cannot be had: " + err.Error(), !a.loader.OnCluster, "mend that, or set sandbox: off to run unconfined"}
	case err != nil:
		return Finding{Subject: "sandbox", Detail: "it is off, so agents can do whatever you can", Advice: "to turn it on, first mend this: " + err.Error()}
	case !used:
		return Finding{Subject: "sandbox", Detail: "it is off, so agents can do whatever you can", Advice: "it works here; set sandbox: on in .ralph/config.yaml"}
	default:
		return Finding{Subject: "sandbox", Detail: tool.Path + " has stopped a forbidden write and a forbidden read"}
	}
}
