// Package writeup words what the factory posts on a pull request. All that agents and tasks say there is defused.
package writeup

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// These bound a title, an item of a list and a part of a body, in bytes. GitHub takes a body of 65,536 characters.
const (
	maxTitle = 200
	maxItem  = 500
	maxPart  = 8 << 10
)

// Title returns the title of a landing's pull request.
func Title(job *protocol.Job) string {
	goal, _, _ := strings.Cut(strings.TrimSpace(job.Inputs[fold.GoalInput].Value), "\n")
	title := cmp.Or(goal, fmt.Sprintf("%s (%s)", job.Workflow, job.ID.Pipeline))
	if task := job.Task; task != nil && task.URL != "" {
		title = task.Title
	} else if task != nil {
		title = task.ID + ": " + task.Title
	}
	return forge.Unclosing(text.Head(text.Line(title), maxTitle))
}

// Body returns the description of a landing's pull request to the repository with that address.
// Commits lists the subjects of its commits. The template may be "".
func Body(job *protocol.Job, repository, commits, template string) string {
	pr := job.Place.Proposal
	var links []string
	if task := job.Task; task != nil && task.URL != "" && job.Unticked {
		links = append(links, "For "+task.URL+", whose work was skipped in part.")
	} else if task != nil && task.URL != "" {
		links = append(links, "Closes "+reference(task, repository))
	}
	for _, under := range pr.Under {
		if under.URL != "" {
			links = append(links, "It builds on "+under.URL+", which is to be merged first.")
		}
	}
	for _, former := range pr.Former {
		links = append(links, "It follows "+former+".")
	}
	body := fill(template, []part{
		{"", linksHeading, strings.Join(links, "\n\n")},
		{"Summary", summaryHeading, paragraphs(summaries(pr), quote(commits))},
		{"Task", nil, task(job)},
		{"Checks", checksHeading, paragraphs(checks(pr), proof(pr.Proof))},
		{"Follow-ups", nil, list(pr.FollowUps)},
	})
	return fmt.Sprintf("%s\n\nMade by the RALPH Factory pipeline %s.\n", body, job.ID.Pipeline)
}

// reference names an issue as a closing keyword needs it: #7, or OWNER/NAME#7 from another repository.
func reference(issue *beads.Task, from string) string {
	own := strings.TrimSuffix(issue.URL, "/issues/"+issue.ID)
	if own == from {
		return "#" + issue.ID
	}
	return path.Base(path.Dir(own)) + "/" + path.Base(own) + "#" + issue.ID
}

// Reply answers a review, once head has been pushed.
func Reply(pr *protocol.Proposal, review beads.Review, head string) string {
	return paragraphs(fmt.Sprintf("[This review](%s) has been worked on, and the branch is now at %s.", review.URL, head), summaries(pr))
}

// Doubts says why a revision, which ends with head, is doubted.
func Doubts(pr *protocol.Proposal, head string) string {
	return paragraphs(fmt.Sprintf("The revision up to %s needs a second look.", head), proof(pr.Proof))
}

func task(job *protocol.Job) string {
	switch task := job.Task; {
	case task == nil:
		return quote(job.Inputs[fold.GoalInput].Value)
	case task.URL != "": // Its text is a click away, and its repository may be more private than this one.
		return quote(task.Title)
	default:
		return quote(paragraphs(task.Title, task.Description))
	}
}

func summaries(pr *protocol.Proposal) string {
	var all []string
	for _, summary := range pr.Summaries {
		all = append(all, forge.Quote(summary, 2*maxPart/len(pr.Summaries)))
	}
	return paragraphs(all...)
}

func checks(pr *protocol.Proposal) string {
	if len(pr.Checks) == 0 {
		return "No check ran before this was pushed."
	}
	return "These passed before this was pushed:\n\n" + text.Fence(text.Printable(text.Head(strings.Join(pr.Checks, "\n"), maxPart/2)))
}

func proof(p *beads.Proof) string {
	if p == nil {
		return ""
	}
	var items []string
	for _, f := range p.Findings {
		items = append(items, "Doubt: "+wording.Finding(f))
	}
	for _, t := range p.Trials {
		items = append(items, t.Text)
	}
	return paragraphs("**Proof:** "+wording.Verdict(*p)+".", list(items))
}

func list(items []string) string {
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+forge.Defuse(text.Head(text.Line(item), maxItem)))
	}
	return text.Head(strings.Join(lines, "\n"), maxPart)
}

func quote(s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	return forge.Quote(s, maxPart/2)
}

func paragraphs(all ...string) string {
	var b strings.Builder
	for _, p := range all {
		if p != "" {
			b.WriteString(p + "\n\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n\n")
}
