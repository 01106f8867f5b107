package github

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/internal/forge"
	. "github.com/ralphfactory/ralph-factory/internal/testkit/mockgithub" //nolint:revive,staticcheck // Its people are named in every line.
)

func onGitHub(t *testing.T, test func(*Server, forge.Forge)) {
	t.Parallel()
	Run(t, func(s *Server) { test(s, In(t.TempDir(), s.Env())(forge.Options{})) })
}

func expectIssues(t *testing.T, f forge.Forge, q forge.Query, want ...string) {
	t.Helper()
	backlog, err := f.Issues(t.Context(), q)
	var got []string
	for _, i := range backlog.Issues {
		line := fmt.Sprint(i.Number, ": ", i.Body, i.Held)
		for _, c := range i.Comments {
			line += ", " + c.Body
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%+v: %v\n%s", q, err, diff)
	}
}

func TestOnGitHubOnlyWhatWritersVouchForIsRead(t *testing.T) {
	onGitHub(t, func(s *Server, f forge.Forge) {
		issue := func(by string, labellers ...string) int {
			n := s.Issue(by, "Title", "text")
			for _, labeller := range labellers {
				s.Label(n, labeller, "go")
			}
			return n
		}
		s.Edit(issue(Stranger, Maintainer), Maintainer, "clarified")
		issue(Stranger, Maintainer, Stranger)
		issue(Stranger, Maintainer+"[bot]")
		s.Rename(issue(Stranger, Maintainer), Stranger, "Changed")
		for range 2 { // The stranger's edit is on the second page.
			n := issue(Stranger, Maintainer)
			for _, editor := range []string{Stranger, Maintainer, Maintainer} {
				s.Edit(n, editor, "edited")
			}
		}
		s.Label(6, Maintainer, "go")
		issue(Maintainer)
		issue(Stranger)
		s.Close(issue(Maintainer, Maintainer))
		s.Label(1, Maintainer, "now")
		for _, by := range []string{Stranger, Maintainer + "[bot]", Maintainer, Owner} {
			s.Comment(1, by, "from "+by)
		}

		const (
			first  = "1: clarified, from maintainer, from acme"
			edited = ": since it was labelled it has been edited by stranger, who has no write access; read it, and label it again"
			nobody = ": it was opened by stranger, who has no write access, and nobody with write access has labelled it"
		)
		expectIssues(t, f, forge.Query{Labels: []string{"go"}}, first,
			"2: its label go was added by stranger, who has no write access", "3: its label go was added by maintainer, who has no write access",
			"4"+edited, "5"+edited, "6: edited")
		expectIssues(t, f, forge.Query{}, first, "2"+nobody, "3"+nobody, "4"+edited, "5"+edited, "6: edited", "7: text", "8"+nobody)
		expectIssues(t, f, forge.Query{Labels: []string{"go", "now"}}, first)
		expectIssues(t, f, forge.Query{Repository: "ACME/shop", Numbers: []int{9, 8, 7, 7}}, "7: text", "8"+nobody)

		s.Conceal()
		expectIssues(t, In(t.TempDir(), s.Env())(forge.Options{}), forge.Query{Numbers: []int{7}},
			"7: it was opened by maintainer, whose access gh's login may not see, and nobody with write access has labelled it")
		if _, err := f.Issues(t.Context(), forge.Query{Numbers: []int{99}}); err == nil || forge.IsOutage(err) {
			t.Errorf("an issue that does not exist gives %v", err)
		}
	})
}

func TestOnGitHubACommentIsPostedOnce(t *testing.T) {
	onGitHub(t, func(s *Server, f forge.Forge) {
		n := s.Issue(Maintainer, "Title", "")
		for range 3 {
			s.Comment(n, Stranger, "mine\n\n"+markerStart+"status -->")
		}
		for _, body := range []string{"one", "one", "two"} {
			if err := f.Comment(t.Context(), s.Field(n, "url"), "status", body); err != nil {
				t.Fatal(err)
			}
		}
		if got := s.Posted(n); len(got) != 1 || !strings.HasPrefix(got[0], "two") || s.Count("updateIssueComment") != 1 {
			t.Errorf("%q, after %d edits", got, s.Count("updateIssueComment"))
		}
		expectIssues(t, f, forge.Query{}, "1: ")
	})
}

func TestOnGitHubALimitEndsWhenItsHeadersSay(t *testing.T) {
	onGitHub(t, func(s *Server, f forge.Forge) {
		reset := time.Now().Add(time.Hour).Truncate(time.Second)
		s.Fail(Fault{
			Status: 200, Body: `{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}`,
			Header: map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(reset.Unix())},
		})
		_, err := f.Pull(t.Context(), s.URL+"/pull/1")
		if outage, ok := errors.AsType[*forge.Outage](err); !ok || !outage.Until.Equal(reset) {
			t.Errorf("%#v, want an outage until %v", err, reset)
		}
	})
}

func TestOnGitHubWhichReviewsStand(t *testing.T) {
	onGitHub(t, func(s *Server, f forge.Forge) {
		s.Branches("main", "work")
		var address string
		for range 2 {
			var err error
			address, err = f.Open(t.Context(), forge.Proposal{Branch: "work", Base: "main", Title: "--web", Body: "text"})
			if err != nil || address != s.URL+"/pull/1" {
				t.Fatal(address, err)
			}
		}
		s.Review(1, Maintainer, "CHANGES_REQUESTED", "withdrawn")
		s.Review(1, Maintainer, "APPROVED", "fine")
		s.Review(1, Maintainer, "DISMISSED", "dismissed")
		s.Review(1, Maintainer, "COMMENTED", "a remark")
		s.Review(1, Stranger, "CHANGES_REQUESTED", "an order")
		s.Review(1, Viewer, "COMMENTED", "", Line{Path: "a", Line: 1, Body: "a reply", Reply: true})
		s.Review(1, Viewer, "PENDING", "unsent")
		s.Review(1, Viewer, "COMMENTED", "my own")
		s.Review(1, Maintainer, "CHANGES_REQUESTED", "theirs")
		pull, err := f.Pull(t.Context(), address)
		var got []string
		for _, r := range pull.Reviews {
			got = append(got, r.Body)
		}
		if diff := cmp.Diff([]string{"my own", "theirs"}, got); diff != "" || err != nil {
			t.Error(err, diff)
		}
		if err := f.MarkDraft(t.Context(), pull); err != nil || s.Field(1, "isDraft") != "true" {
			t.Error("it is no draft:", err)
		}
		if merged, err := f.Merge(t.Context(), pull, pull.Head, false); err != nil || merged == "" || s.Field(1, "state") != "MERGED" {
			t.Error("the draft is not merged:", err)
		}
	})
}
