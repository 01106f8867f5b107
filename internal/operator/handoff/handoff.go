// Package handoff writes the page that the operator reads after an escalation.
package handoff

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Page returns the Markdown for an Ask that has just been opened. Command is
// how the factory is called from the project's root. Tree is the folder of the step's
// worktree, or "" if this host has none. Precedent may be nil.
func Page(p *fold.Pipeline, ask *fold.Ask, precedent *beads.Resolution, dir store.Dir, command, tree string) []byte {
	var (
		b    strings.Builder
		bead = p.Bead(ask.Step)
		root = dir.DecodeRoot(p.Root)
	)
	fmt.Fprintf(&b, "# %s stopped at %s\n\n", code(p.Label()), code(ask.Step))
	fmt.Fprintf(&b, "Pipeline `%s`, Ask `%s`, %s. %s\n\n", p.ID, ask.ID, ask.Opened.Format(time.RFC3339), Why(ask.FailureType, ask.Reason, ask.Attempts))
	fmt.Fprintf(&b, "## What failed\n\n%s\n\n", block(ask.Text))
	b.WriteString(seenBefore(precedent))

	b.WriteString("## Attempts\n\n")
	for _, a := range bead.Jobs {
		if a.Decision != nil && a.Attempt > 0 {
			writeAttempt(&b, a, dir.Log(p.ID, a.Number, ask.Step))
		}
	}

	if p.Git == nil {
		fmt.Fprintf(&b, "## Where the work is\n\nIn %s, as the last attempt left it.\n\n", code(root))
	} else {
		switch {
		case p.Home != "":
			tree = "the cluster's store"
		case tree == "":
			tree = "its worktree"
		default:
			tree = code(tree)
		}
		fmt.Fprintf(&b, "## Where the work is\n\nFinished steps are on the branch `%s`. This step's is in %s, as the last attempt left it:\n\n%s\n\n",
			p.Branch(), tree, block(fmt.Sprintf("%s diff %s %s\n%[1]s shell %[2]s %[3]s", command, p.ID, text.ShellWord(ask.Step))))
	}
	if round := bead.Round(); len(round) > 0 && len(round[len(round)-1].Failure.Artifacts) > 0 {
		fmt.Fprintf(&b, "Of the step's files, these exist:\n\n%s\n\n", block(strings.Join(round[len(round)-1].Failure.Artifacts, "\n")))
	}
	for _, other := range p.Beads {
		fmt.Fprintf(&b, "- %s: %s\n", code(other.Step.ID), other.State)
	}

	b.WriteString(takeOver(p, bead, command))
	b.WriteString("\n## What to type next\n\n")
	fmt.Fprintf(&b, "%s\n\nThen one of:\n\n", block(fmt.Sprintf("cd %s\n%s logs %s %s", text.ShellWord(root), command, p.ID, text.ShellWord(ask.Step))))
	for _, action := range p.Actions(ask) {
		fmt.Fprintf(&b, "%s\n\n%s\n\n", advice[action].purpose, block(fmt.Sprintf("%s answer %s %s%s", command, ask.ID, action, advice[action].flags)))
	}
	b.WriteString("Add `--all-like` to give the same answer to every open Ask that has this cause.\n\n")
	fmt.Fprintf(&b, "And, unless a `run --wait` still drives the pipeline:\n\n%s\n", block(command+" resume "+p.ID))
	return []byte(b.String())
}

var advice = map[beads.Action]struct{ purpose, flags string }{
	beads.Retry:    {"Try again, with a note for the step. Add `--reload` if you have edited the workflow.", ` --note "…"`},
	beads.Reassign: {"Try again with another agent.", " --agent NAME"},
	beads.MarkDone: {"You did the work by hand. Its evidence is checked.", ""},
	beads.Skip:     {"Go on without the step.", ""},
	beads.Abort:    {"End the pipeline. Its work is kept.", ""},
}

// Why says in a sentence why a round ended.
func Why(t escalation.Type, reason escalation.Reason, attempts int) string {
	switch {
	case t == escalation.Blocked:
		return "The step has a question."
	case t == escalation.Rejected && reason == escalation.Exhausted:
		return "The work is rejected again, and its reworks are used up; retry allows as many again."
	case t == escalation.MergeConflict:
		return "The merge conflicts, and both sides are kept. Merge the other side in the worktree, commit, and retry."
	case t == escalation.Interrupted && reason == escalation.NotRetryable:
		return "The attempt was interrupted, and its files are kept."
	case t == escalation.Rejected && reason == escalation.NotRetryable:
		return "The work is rejected, and no step is there to send it back to: there is none, or you have skipped it."
	case t == escalation.Budget:
		return "A budget is spent; retry grants the same amount again."
	case t == escalation.Auth && reason == escalation.NotRetryable:
		return "Log in to the agent again, or add credit, and then retry."
	case (t == escalation.RateLimit || t == escalation.Unavailable) && reason == escalation.Exhausted:
		return "The provider will not be back within the time that the step may wait; retry tries it again at once."
	case reason == escalation.SameError:
		return fmt.Sprintf("The same error came twice in %s.", text.Count(attempts, "attempt"))
	case reason == escalation.Exhausted:
		return fmt.Sprintf("No attempts are left after %d.", attempts)
	default:
		return fmt.Sprintf("A failure of type %s is not retried.", t)
	}
}

func writeAttempt(b *strings.Builder, a *fold.Job, log string) {
	f := a.Result.Failure
	fmt.Fprintf(b, "### %d: %s, then %s\n\n", a.Attempt, f.Type, a.Decision.Response)
	fmt.Fprintf(b, "Started %s and took %v", a.Started.Format(time.RFC3339), a.Ended.Sub(a.Started).Round(time.Millisecond))
	if a.Agent != "" {
		fmt.Fprintf(b, ", with the agent %s", code(a.Agent))
	}
	fmt.Fprintf(b, ". Fingerprint `%s`.", f.Fingerprint)
	if _, err := os.Stat(log); err == nil {
		fmt.Fprintf(b, " Its output is in %s.", code(log))
	}
	fmt.Fprintf(b, "\n\n%s\n\n", block(f.Error))
}

func block(s string) string { return text.Fence(text.Printable(s)) }

// code returns s as inline code that nothing in s can end.
func code(s string) string {
	s = strings.ReplaceAll(text.Printable(s), "\n", " ")
	if !strings.Contains(s, "`") {
		return "`" + s + "`"
	}
	ticks := strings.Repeat("`", strings.Count(s, "`")+1)
	return ticks + " " + s + " " + ticks
}
