package github

import (
	"context"
	"fmt"
	"strings"
)

// markerStart opens the hidden last line by which the factory knows its own comments.
const markerStart = "<!-- ralph-factory:"

type comment struct {
	ID, Body                     string
	Author                       actor
	Editor                       *actor
	IsMinimized, ViewerDidAuthor bool
}

const commentFields = "id body isMinimized viewerDidAuthor author" + actorFields + " editor" + actorFields

var (
	issueComments = connection[comment]{"Issue", "comments", "first: 100", commentFields}
	pullComments  = connection[comment]{"PullRequest", "comments", "first: 100", commentFields}
)

// trusted reports whether all of a comment's words are from people with write access, and nobody has hidden it.
func (c comment) trusted(people *gate) bool {
	return !c.IsMinimized && people.admits(c.Author) && (c.Editor == nil || people.admits(*c.Editor))
}

// Comment implements [forge.Forge]. Only a comment by gh's login counts, since anyone can copy a marker.
func (c *client) Comment(ctx context.Context, subject, key, body string) error {
	at, err := parse(subject)
	if err != nil {
		return err
	}
	list, field := issueComments, "issue"
	if strings.HasSuffix(subject, fmt.Sprint("/pull/", at.number)) {
		list, field = pullComments, "pullRequest"
	}
	var found struct {
		Subject struct {
			ID       string
			Comments page[comment]
		}
	}
	fields := fmt.Sprintf("subject: %s(number: $number) {id %s}", field, list.first())
	if err := c.inRepository(ctx, at, "$number: Int!", fields, variables{"number": at.number}, &found); err != nil {
		return err
	}
	comments, err := list.all(ctx, c, at.host, found.Subject.ID, found.Subject.Comments)
	if err != nil {
		return err
	}
	marker := markerStart + key + " -->"
	body += "\n\n" + marker
	for _, earlier := range comments {
		switch {
		case !earlier.ViewerDidAuthor || !strings.Contains("\n"+earlier.Body, "\n"+marker): // A reply quotes it after a >.
		case earlier.Body == body:
			return nil
		default:
			return c.mutate(ctx, subject, "updateIssueComment", variables{"id": earlier.ID, "body": body})
		}
	}
	return c.mutate(ctx, subject, "addComment", variables{"subjectId": found.Subject.ID, "body": body})
}
