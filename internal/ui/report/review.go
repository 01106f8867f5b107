package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// mostFiles is how many of a review's files are listed, unless all is asked for.
const mostFiles = 30

// Review returns one pipeline's review as text, less its headline. What steps have said is set apart from the factory's own words.
func Review(r factory.Review, opts Options) string {
	blocks := []string{plain{}.sentences(Standing(r))}
	add := func(heading, body string) {
		if body != "" {
			blocks = append(blocks, heading+"\n"+body)
		}
	}
	add("Task", quoted(r.Description))
	if r.Goal != fold.Purpose("", r.Goal) {
		add("Goal", quoted(r.Goal))
	}
	add("You asked for", quoted(strings.Join(r.Revisions, "\n\n")))
	if r.Proof != nil {
		add("Proof", indented(wording.Verdict(*r.Proof)+"\n"+wording.Findings(r.Proof.Findings)))
	}
	var followUps []string
	for _, a := range r.Accounts {
		blocks, followUps = append(blocks, account(a)), append(followUps, a.FollowUps...)
	}
	add("Follow-ups", indented(bullets(followUps)))
	add(changes(r), indented(files(r, opts)))
	return strings.Join(blocks, "\n\n") + "\n"
}

// Standing says in a line where a pipeline's work stands, and what it has cost.
func Standing(r factory.Review) string {
	facts := []string{string(r.State)}
	switch r.Landing {
	case beads.Ready:
		facts = append(facts, "ready on "+r.Branch)
	case beads.Proposed:
		facts = append(facts, "in the pull request "+r.URL)
	case beads.Merged, beads.Discarded:
		facts = append(facts, string(r.Landing))
	}
	if r.Why != "" {
		facts = append(facts, r.Why)
	}
	if r.Usage != (meter.Usage{}) {
		facts = append(facts, "cost "+text.Cost(r.Usage))
	}
	return strings.Join(facts, "; ")
}

func quoted(s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	return text.Indent(text.Printable(strings.TrimSpace(s)), "  | ")
}

func indented(s string) string {
	if s == "" {
		return ""
	}
	return text.Indent(strings.TrimRight(s, "\n"), "  ")
}

func bullets(items []string) string {
	return strings.Join(each(items, func(item string) string { return "- " + text.Line(item) }), "\n")
}

func account(a factory.Account) string {
	headline := a.Step
	if a.Agent != "" {
		headline += ", by " + a.Agent
	}
	if outcome := cmp.Or(a.Verdict, string(a.State)); outcome != string(beads.Done) {
		headline += ": " + outcome
	}
	if strings.Contains(a.Report, strings.TrimSpace(a.Summary)) {
		a.Summary = ""
	}
	parts := []string{text.Line(headline), quoted(a.Summary + "\n\n" + a.Report), indented(bullets(a.Remarks))}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func changes(r factory.Review) string {
	if len(r.After) > 0 {
		return "Changes, apart from those of the tasks that it depends on"
	}
	return "Changes"
}

func files(r factory.Review, opts Options) string {
	switch {
	case r.Unseen != "":
		return "They cannot be shown: " + text.Line(r.Unseen)
	case r.Branch == "":
		return ""
	case len(r.Files) == 0:
		return "None."
	}
	shown := first(r.Files, mostFiles, opts)
	listed := text.Table(each(shown, func(f factory.ChangedFile) []string {
		if f.Binary {
			return []string{f.Path, "binary"}
		}
		return []string{f.Path, fmt.Sprintf("+%d -%d", f.Added, f.Deleted)}
	}))
	if left := len(r.Files) - len(shown); left > 0 {
		listed += "and " + text.Count(left, "more file")
	}
	return listed
}

// Decisions returns what the operator may do with the work that some reviews show.
func Decisions(reviews []factory.Review, opts Options) (commands []Command) {
	add := func(purpose, args string) { commands = append(commands, Command{opts.Command + " " + args, purpose}) }
	open := slices.DeleteFunc(slices.Clone(reviews), func(r factory.Review) bool { return !r.Landing.Open() })
	if len(open) == 0 {
		return nil
	}
	name := "PIPELINE"
	if len(open) == 1 {
		name = open[0].ID
	}
	add("Read the change", "diff --own "+name)
	add("Ask for a change", "revise "+name+" --note 'WHAT TO CHANGE'")
	add("Throw it away", "discard "+name)
	if len(open) == 1 {
		add("Merge it", "merge "+name)
	} else {
		add("Merge all that is not doubted", "merge --all")
	}
	return commands
}

// Lines returns commands as a terminal shows them.
func Lines(commands []Command) string { return plain{}.commands(commands) }
