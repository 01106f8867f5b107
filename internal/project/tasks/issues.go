package tasks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxDiscussion bounds the comments that go with an issue, in bytes. The latest are kept.
const maxDiscussion = 48 << 10

// FromIssues returns a forge's issues as a list, which may be empty. A task's id is its issue's number.
// They are no [Source], since nothing ticks them: an issue is closed by its pull request.
func FromIssues(issues []forge.Issue) (*List, error) {
	r := newReader()
	byURL := map[string]*entry{}
	add := func(number int, url string) *entry {
		e := &entry{Task: Task{ID: strconv.Itoa(number), Status: Open, File: url, URL: url}, urgency: unranked}
		byURL[url], r.entries = e, append(r.entries, e)
		return e
	}
	for _, issue := range issues {
		if issue.Held != "" {
			r.doubt(issue.URL, 0, fmt.Sprint("the issue ", issue.Number), issue.Held)
			continue
		}
		e := add(issue.Number, issue.URL)
		e.Title, e.Description, e.Vouched = issue.Title, discussion(issue), issue.Vouched
	}
	for _, issue := range issues {
		for _, blocker := range issue.BlockedBy {
			e, earlier := byURL[issue.URL], byURL[blocker.URL]
			neighbour := strings.TrimRight(blocker.URL, "0123456789") == strings.TrimRight(issue.URL, "0123456789")
			switch {
			case earlier != nil:
			case !blocker.Closed:
				e.Status = Blocked
				r.doubt(issue.URL, 0, "the issue "+e.ID, "it is blocked by "+blocker.URL+", which is open and is not among the tasks")
				continue
			case !neighbour:
				continue
			default: // Its pipeline's work is what this one starts from.
				earlier = add(blocker.Number, blocker.URL)
				earlier.Title, earlier.Status = "(closed)", Done
			}
			e.after = append(e.after, earlier)
		}
	}
	r.checkCycles(r.entries)
	l := &List{entries: r.entries, LeftOut: r.leftOut}
	l.arrange(Parallel, "each issue waits only for those that block it")
	return l, r.err()
}

// discussion returns an issue's text, followed by its comments.
func discussion(issue forge.Issue) string {
	var comments string
	for i, c := range slices.Backward(issue.Comments) {
		comment := fmt.Sprintf("\n\n%s has commented:\n\n%s", c.Author, text.Indent(text.Head(c.Body, maxDiscussion/2), "> "))
		if len(comments)+len(comment) > maxDiscussion {
			comments = fmt.Sprintf("\n\n(Left out for their length: the first %s.)", text.Count(i+1, "comment")) + comments
			break
		}
		comments = comment + comments
	}
	return strings.TrimSpace(issue.Body + comments)
}
