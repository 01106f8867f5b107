package mockgithub

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// git runs in the repository, and returns its output and whether it succeeded.
func (s *Server) git(args ...string) (string, bool) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=GitHub", "-c", "user.email=github@localhost", "--git-dir", s.Remote}, args...)...) //nolint:noctx // It returns at once.
	cmd.Env = s.env
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err == nil
}

func (s *Server) tip(branch string) string {
	commit, _ := s.git("rev-parse", "--quiet", "--verify", "refs/heads/"+branch)
	return commit
}

func (s *Server) forkPath(owner string) string {
	return filepath.Join(s.Remote, "../..", owner, Name+".git")
}

// Fork makes an empty repository of someone's, and returns its path.
func (s *Server) Fork(owner string) string {
	if _, ok := s.git("--git-dir", s.forkPath(owner), "init", "--quiet", "--bare", "--initial-branch=main", s.forkPath(owner)); !ok {
		s.t.Fatal("could not make a bare repository")
	}
	return s.forkPath(owner)
}

// head returns the last commit of someone's branch, which the repository then has, or "".
func (s *Server) head(owner, branch string) string {
	if owner != Owner {
		s.git("fetch", "--quiet", s.forkPath(owner), "+refs/heads/"+branch+":refs/forks/"+branch)
		commit, _ := s.git("rev-parse", "--quiet", "--verify", "refs/forks/"+branch)
		return commit
	}
	return s.tip(branch)
}

// createPull refuses a second pull request only where GitHub does: for one head and base, while the first is open.
func (s *Server) createPull(in object) any {
	owner, branch, inFork := strings.Cut(in.text("headRefName"), ":")
	if !inFork {
		owner, branch = Owner, owner
	}
	twins := s.all("PullRequest", func(o object) bool {
		return o["state"] == "OPEN" && o["headRefName"] == branch && o["baseRefName"] == in["baseRefName"]
	})
	switch {
	case s.head(owner, branch) == "" || s.tip(in.text("baseRefName")) == "":
		return errors.New("the head or the base is no branch")
	case len(twins) > 0:
		return fmt.Errorf("A pull request already exists for %s:%s.", owner, branch) //nolint:revive,staticcheck // GitHub's words.
	}
	p := s.number("PullRequest", "/pull/", object{
		"title": in["title"], "body": in["body"], "isDraft": in["draft"] == true, "baseRefName": in["baseRefName"], "headRefName": branch,
		"headRepositoryOwner": actor(owner), "isCrossRepository": inFork, "repository": object{"url": s.URL},
		"headRefOid": resolver(func(object) any { return s.head(owner, branch) }),
	})
	p["baseRef"] = resolver(func(object) any {
		if tip := s.tip(p.text("baseRefName")); tip != "" {
			return object{"target": object{"oid": tip}}
		}
		return nil
	})
	p["baseRefOid"] = resolver(func(object) any {
		commit, _ := s.git("merge-base", "refs/heads/"+p.text("baseRefName"), p.text("headRefOid"))
		return commit
	})
	p["mergeable"] = resolver(func(object) any {
		if p["state"] != "OPEN" {
			return "UNKNOWN"
		}
		if _, clean := s.merged(p); !clean {
			return "CONFLICTING"
		}
		return "MERGEABLE"
	})
	return p
}

// merged returns the tree that merging a pull request would give.
func (s *Server) merged(p object) (tree string, clean bool) {
	return s.git("merge-tree", "--write-tree", "refs/heads/"+p.text("baseRefName"), p.text("headRefOid"))
}

var closes = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

// mergePull also closes the issues that the body and the commits name, if the base is the default branch.
func (s *Server) mergePull(in object) any {
	p := s.nodes[in.text("pullRequestId")]
	base, head := p.text("baseRefName"), p.text("headRefOid")
	tree, clean := s.merged(p)
	if !clean || p["state"] != "OPEN" || p["isDraft"] == true || cmp.Or(in.text("expectedHeadOid"), head) != head {
		return errors.New("Pull Request is not mergeable") //nolint:staticcheck // GitHub's words.
	}
	messages, _ := s.git("log", "--format=%B", "refs/heads/"+base+".."+head)
	args := []string{"commit-tree", tree, "-m", p.text("title"), "-p", s.tip(base)}
	if in["mergeMethod"] != "SQUASH" {
		args = append(args, "-p", head)
	}
	commit, _ := s.git(args...)
	s.git("update-ref", "refs/heads/"+base, commit)
	s.end(p, "MERGED")
	p["mergeCommit"] = object{"oid": commit}
	for _, m := range closes.FindAllStringSubmatch(p.text("body")+"\n"+messages, -1) {
		if n := number(m[1]); base == "main" && n <= len(s.numbered) {
			s.end(s.numbered[n-1], "CLOSED")
		}
	}
	return p
}

// Squash merges a pull request as one commit.
func (s *Server) Squash(pull int) {
	s.change(pull, func(p object) {
		if err, refused := s.mergePull(object{"pullRequestId": p["id"], "mergeMethod": "SQUASH"}).(error); refused {
			s.t.Fatal(err)
		}
	})
}

// SquashAndDelete is Squash, and deletes the branch as a push or the API does: the pull requests that go to it are closed.
func (s *Server) SquashAndDelete(pull int) {
	s.change(pull, func(p object) {
		s.mergePull(object{"pullRequestId": p["id"], "mergeMethod": "SQUASH"})
		for _, later := range s.all("PullRequest", func(o object) bool { return o["state"] == "OPEN" && o["baseRefName"] == p["headRefName"] }) {
			s.end(later, "CLOSED")
		}
		s.git("update-ref", "-d", "refs/heads/"+p.text("headRefName"))
	})
}

// Line is a review's comment on a line. Reply makes it an answer in a thread.
type Line struct {
	Path, Body string
	Line       int
	Reply      bool
}

// Review submits one, in a state such as CHANGES_REQUESTED.
func (s *Server) Review(pull int, by, state, body string, lines ...Line) {
	s.change(pull, func(p object) {
		r := s.comment("PullRequestReview", by, body)
		r["state"], r["authorCanPushToRepository"], r["url"] = state, writes(by), p.text("url")+"#"+r.text("id")
		for _, l := range lines {
			c := object{"path": l.Path, "body": l.Body, "originalLine": l.Line, "diffHunk": "@@ -0,0 +1 @@\n+a line", "isMinimized": false}
			if l.Reply {
				c["replyTo"] = object{"id": "earlier"}
			}
			r.add("comments", c)
		}
		p.add("reviews", r)
	})
}

// Check reports a run of a job of the workflow CI on a commit. With no conclusion it is still running, and with no log that has expired.
func (s *Server) Check(commit, job, conclusion, log string) {
	s.locked(func() {
		id := 1<<33 + len(s.logs) // As GitHub's are, it is too large for 32 bits.
		s.logs[strconv.Itoa(id)] = log
		run := object{"__typename": "CheckRun", "databaseId": id, "name": job, "status": "IN_PROGRESS", "detailsUrl": fmt.Sprint(s.URL, "/actions/job/", id)}
		if conclusion != "" {
			run["status"], run["conclusion"] = "COMPLETED", conclusion
		}
		run["checkSuite"] = object{"status": run["status"], "workflowRun": object{"event": "pull_request", "workflow": object{"name": "CI"}}}
		s.checks[commit] = append(s.checks[commit], run)
	})
}

// Status reports a commit status, as other services than GitHub Actions do.
func (s *Server) Status(commit, context, state, description string) {
	s.locked(func() {
		s.checks[commit] = append(s.checks[commit], object{"__typename": "StatusContext", "context": context, "state": state, "description": description})
	})
}

func (s *Server) commit(oid string) object {
	commit := object{"__typename": "Commit", "oid": oid}
	if len(s.checks[oid]) > 0 {
		commit["statusCheckRollup"] = s.node("StatusCheckRollup", object{"contexts": s.checks[oid]})
	}
	return commit
}

// Log returns the log of a job whose last step has printed some lines and failed, as the runner writes it.
func Log(lines ...string) string {
	var b strings.Builder
	for i, line := range append(append([]string{
		"Current runner version: '2.330.0'", "##[group]Run actions/checkout@v5", "with:", "##[endgroup]", "Syncing repository",
		"##[group]Run make test", "\x1b[36;1mmake test\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]",
	}, lines...), "##[error]Process completed with exit code 1.", "Post job cleanup.") {
		fmt.Fprintf(&b, "2026-01-02T03:04:%02d.1234567Z %s\n", i%60, line)
	}
	return "\ufeff" + b.String()
}

// Branches gives an empty repository some branches, each one empty commit ahead of the last.
func (s *Server) Branches(names ...string) {
	tree, _ := s.git("mktree")
	var parent []string
	for _, name := range names {
		commit, _ := s.git(append([]string{"commit-tree", tree, "-m", name}, parent...)...)
		s.git("update-ref", "refs/heads/"+name, commit)
		parent = []string{"-p", commit}
	}
}
