package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

func TestIssuesWaitForTheirBlockers(t *testing.T) {
	blocker := func(repository string, n int, closed bool) forge.Blocker {
		return forge.Blocker{Number: n, URL: fmt.Sprint(repository, "/issues/", n), Closed: closed}
	}
	issue := func(n int, held string, blockers ...forge.Blocker) forge.Issue {
		return forge.Issue{Number: n, URL: blocker("a", n, false).URL, Held: held, BlockedBy: blockers}
	}
	list, err := FromIssues([]forge.Issue{
		issue(1, "", blocker("a", 2, false), blocker("a", 9, true), blocker("b", 2, true)),
		issue(2, "", blocker("a", 9, true)),
		issue(3, "edited"),
		issue(4, "", blocker("a", 3, false)),
		issue(5, "", blocker("b", 1, false)),
	})
	var got []string
	for _, task := range list.Tasks {
		got = append(got, fmt.Sprint(task.ID, " ", task.Status, task.Depends))
	}
	if want := []string{"1 open[2 9]", "2 open[9]", "4 blocked[]", "5 blocked[]", "9 done[]"}; err != nil || !slices.Equal(got, want) || len(list.LeftOut) != 3 {
		t.Errorf("%q, leaving out %v; %v", got, list.LeftOut, err)
	}
	if _, err := FromIssues([]forge.Issue{issue(1, "", blocker("a", 2, false)), issue(2, "", blocker("a", 1, false))}); err == nil {
		t.Error("a cycle is taken")
	}
}

func TestALongDiscussionKeepsItsLatestComments(t *testing.T) {
	issue := forge.Issue{Body: "text"}
	for i := range 100 {
		issue.Comments = append(issue.Comments, forge.Comment{Author: fmt.Sprint("author", i), Body: strings.Repeat("x", 1<<10)})
	}
	got := discussion(issue)
	if !strings.HasPrefix(got, "text\n\n(Left out for their length: the first 54 comments.)\n\nauthor54 ") || !strings.Contains(got, "author99 ") {
		t.Errorf("%.100q", got)
	}
}
