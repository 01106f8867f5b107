package handoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// takeOver returns the section that says how to open the conversation of a step's last agent, or "" if that cannot be done.
// On a cluster the conversation is on a worker's host, and a merge's was in a worktree that is gone.
func takeOver(p *fold.Pipeline, b *fold.Bead, command string) string {
	if p.Home != "" {
		return ""
	}
	for _, j := range slices.Backward(b.Jobs[b.LifeStart:]) {
		if j.Agent == "" || j.Mode != beads.Work || j.Number == 0 {
			continue
		}
		agent := p.Workflow.Agents[j.Agent]
		row, _ := adapter.Find(agent.Use)
		if j.Result.Conversation == nil || len(row.Reopen) == 0 {
			return ""
		}
		open := fmt.Sprintf("%s %s %s", text.ShellWord(cmp.Or(agent.Bin, row.Reopen[0])), row.Reopen[1], text.ShellWord(j.Result.Conversation.ID))
		var settings string
		if len(agent.Env) > 0 {
			settings = " The agent ran with these variables, which you may need too: " + text.List(slices.Sorted(maps.Keys(agent.Env))) + "."
		}
		return fmt.Sprintf("\n## Taking over\n\nThis opens the agent's own conversation in its workspace. Afterwards answer `done`, or `retry` to hand the conversation back.%s\n\n%s\n",
			settings, block(fmt.Sprintf(`(cd "$(%s shell %s %s --path)" && %s)`, command, p.ID, text.ShellWord(b.Step.ID), open)))
	}
	return ""
}
