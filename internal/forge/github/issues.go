package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

type issue struct {
	ID, URL, Title, Body, State string
	Number                      int
	Author                      actor
	CreatedAt                   time.Time

	Labels           page[label]
	TimelineItems    page[change]
	UserContentEdits page[edit]
	Comments         page[comment]
	BlockedBy        page[blocker]
}

type (
	label struct{ Name string }
	// change is the adding of a label or, with none, a change of the title.
	change struct {
		Actor     actor
		CreatedAt time.Time
		Label     *label
	}
	edit struct {
		Editor   actor
		EditedAt time.Time
	}
	blocker struct {
		Number     int
		URL, State string
	}
)

var (
	issueLabels  = connection[label]{"Issue", "labels", "first: 100", "name"}
	issueChanges = connection[change]{
		"Issue", "timelineItems", "first: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]",
		`... on LabeledEvent {createdAt actor` + actorFields + ` label {name}} ... on RenamedTitleEvent {createdAt actor` + actorFields + `}`,
	}
	issueEdits    = connection[edit]{"Issue", "userContentEdits", "first: 100", "editedAt editor" + actorFields}
	issueBlockers = connection[blocker]{"Issue", "blockedBy", "first: 100", "number url state"}

	issueFields = strings.Join([]string{
		"id url number title body state createdAt author" + actorFields,
		issueLabels.first(), issueChanges.first(), issueEdits.first(), issueComments.first(), issueBlockers.first(),
	}, " ")
)

// Issues implements [forge.Forge].
func (c *client) Issues(ctx context.Context, q forge.Query) (backlog forge.Backlog, _ error) {
	address, err := c.locate(ctx, q.Repository)
	if err != nil {
		return backlog, err
	}
	at, err := parse(address)
	if err != nil {
		return backlog, err
	}
	backlog.Source = scheme + ":" + strings.TrimPrefix(at.host+"/", "github.com/") + at.owner + "/" + at.name
	list := c.openIssues
	if len(q.Numbers) > 0 {
		list = c.numberedIssues
	}
	issues, err := list(ctx, at, q)
	if err != nil {
		return backlog, err
	}
	people := c.gate(ctx, at)
	for _, i := range issues {
		if err := c.readRest(ctx, at, &i); err != nil {
			return backlog, err
		}
		// GitHub lists the issues that have any of the labels.
		if len(q.Numbers) > 0 || !slices.ContainsFunc(q.Labels, i.lacks) {
			backlog.Issues = append(backlog.Issues, i.screened(people, q.Labels))
		}
	}
	return backlog, people.err
}

func (c *client) openIssues(ctx context.Context, at place, q forge.Query) (all []issue, _ error) {
	listing := connection[issue]{
		field: "issues", arguments: "first: 50, after: $after, states: OPEN, labels: $labels, orderBy: {field: CREATED_AT, direction: ASC}", nodes: issueFields,
	}
	vars := variables{}
	if len(q.Labels) > 0 {
		vars["labels"] = q.Labels
	}
	for {
		var found struct{ Issues page[issue] }
		if err := c.inRepository(ctx, at, "$labels: [String!], $after: String", listing.first(), vars, &found); err != nil {
			return nil, err
		}
		all = append(all, found.Issues.Nodes...)
		if !found.Issues.PageInfo.HasNextPage {
			return all, nil
		}
		vars["after"] = found.Issues.PageInfo.EndCursor
	}
}

func (c *client) numberedIssues(ctx context.Context, at place, q forge.Query) (all []issue, _ error) {
	for _, number := range slices.Compact(slices.Sorted(slices.Values(q.Numbers))) {
		var found struct{ Issue issue }
		if err := c.inRepository(ctx, at, "$number: Int!", "issue(number: $number) {"+issueFields+"}", variables{"number": number}, &found); err != nil {
			return nil, err
		}
		if found.Issue.State == "OPEN" {
			all = append(all, found.Issue)
		}
	}
	return all, nil
}

// readRest reads the later pages of an issue's lists.
func (c *client) readRest(ctx context.Context, at place, i *issue) (err error) {
	i.Labels.Nodes, err = issueLabels.all(ctx, c, at.host, i.ID, i.Labels)
	if err == nil {
		i.TimelineItems.Nodes, err = issueChanges.all(ctx, c, at.host, i.ID, i.TimelineItems)
	}
	if err == nil {
		i.UserContentEdits.Nodes, err = issueEdits.all(ctx, c, at.host, i.ID, i.UserContentEdits)
	}
	if err == nil {
		i.Comments.Nodes, err = issueComments.all(ctx, c, at.host, i.ID, i.Comments)
	}
	if err == nil {
		i.BlockedBy.Nodes, err = issueBlockers.all(ctx, c, at.host, i.ID, i.BlockedBy)
	}
	return err
}

func (i issue) lacks(name string) bool {
	return !slices.ContainsFunc(i.Labels.Nodes, func(l label) bool { return strings.EqualFold(l.Name, name) })
}

// screened returns as much of the issue as an agent may read. Wanted are the labels that it was selected by.
func (i issue) screened(people *gate, wanted []string) forge.Issue {
	screened := forge.Issue{Number: i.Number, URL: i.URL, Title: i.Title}
	screened.Vouched, screened.Held = i.vouched(people, wanted)
	if screened.Held == "" {
		screened.Held = i.tampered(people, screened.Vouched)
	}
	if screened.Held != "" {
		return screened
	}
	screened.Body = visible(i.Body)
	for _, c := range i.Comments.Nodes {
		if !strings.Contains(c.Body, markerStart) && c.trusted(people) {
			screened.Comments = append(screened.Comments, forge.Comment{Author: c.Author.Login, Body: visible(c.Body)})
		}
	}
	for _, b := range i.BlockedBy.Nodes {
		screened.BlockedBy = append(screened.BlockedBy, forge.Blocker{Number: b.Number, URL: b.URL, Closed: b.State != "OPEN"})
	}
	return screened
}

// vouched returns when someone with write access last stood for the issue, or else why it is held.
// Each wanted label must be from such a person. With none wanted any label will do, or having opened it.
func (i issue) vouched(people *gate, wanted []string) (at time.Time, held string) {
	for _, name := range wanted {
		switch added := i.labelling(name); {
		case i.lacks(name):
			return at, fmt.Sprintf("it lacks the label %s", name)
		case !people.admits(added.Actor):
			return at, fmt.Sprintf("its label %s was added by %s", name, people.describe(added.Actor))
		case added.CreatedAt.After(at):
			at = added.CreatedAt
		}
	}
	if len(wanted) > 0 {
		return at, ""
	}
	for _, l := range i.Labels.Nodes {
		if added := i.labelling(l.Name); added.CreatedAt.After(at) && people.admits(added.Actor) {
			at = added.CreatedAt
		}
	}
	switch {
	case !at.IsZero():
		return at, ""
	case people.admits(i.Author):
		return i.CreatedAt, ""
	default:
		return at, fmt.Sprintf("it was opened by %s, and nobody with write access has labelled it", people.describe(i.Author))
	}
}

// labelling returns the last time that a label was added, or zero.
func (i issue) labelling(name string) change {
	for _, c := range slices.Backward(i.TimelineItems.Nodes) {
		if c.Label != nil && strings.EqualFold(c.Label.Name, name) {
			return c
		}
	}
	return change{}
}

// tampered says which stranger has changed the issue's words since a time, or returns "". GitHub's times are whole seconds, so a tie counts.
func (i issue) tampered(people *gate, since time.Time) string {
	edits := slices.Clone(i.UserContentEdits.Nodes)
	for _, c := range i.TimelineItems.Nodes {
		if c.Label == nil {
			edits = append(edits, edit{c.Actor, c.CreatedAt})
		}
	}
	for _, e := range edits {
		if !e.EditedAt.Before(since) && !people.admits(e.Editor) {
			return fmt.Sprintf("since it was labelled it has been edited by %s; read it, and label it again", people.describe(e.Editor))
		}
	}
	return ""
}

// CloseIssue implements [forge.Forge].
func (c *client) CloseIssue(ctx context.Context, address string) error {
	at, err := parse(address)
	if err != nil {
		return err
	}
	var found struct{ Issue issue }
	err = c.inRepository(ctx, at, "$number: Int!", "issue(number: $number) {id state}", variables{"number": at.number}, &found)
	if err != nil || found.Issue.State != "OPEN" {
		return err
	}
	return c.mutate(ctx, address, "closeIssue", variables{"issueId": found.Issue.ID, "stateReason": "COMPLETED"})
}
