// Package forge is what the factory needs of a place that hosts issues and pull requests. Package github fills it.
package forge

import (
	"context"
	"os"
	"time"
)

// Forge is one project's way into a forge. Issues and pull requests are named by their web addresses.
//
// A method that changes something can be called again after any error, or a crash, and does nothing twice.
// An error that waiting will mend is an [*Outage], and one that only a login will mend matches [ErrAccess].
type Forge interface {
	// Repository returns the address of the repository that the project's pull requests go to.
	Repository(ctx context.Context) (string, error)
	// Issues returns all the open issues that a query selects, oldest first.
	Issues(ctx context.Context, q Query) (Backlog, error)
	// CloseIssue closes an issue as completed, if it is open.
	CloseIssue(ctx context.Context, issue string) error
	// Comment sees to it that an issue or a pull request has one comment of the factory's under a key, with that body.
	Comment(ctx context.Context, subject, key, body string) error

	// Find returns the pull requests that a branch has had, newest first. They have only ID, URL, State and Base.
	Find(ctx context.Context, branch string) ([]Pull, error)
	// Open opens a pull request, unless one is open for that head and base, and returns its address.
	Open(ctx context.Context, p Proposal) (string, error)
	Pull(ctx context.Context, pull string) (Pull, error)
	Retarget(ctx context.Context, pull Pull, base string) error
	MarkDraft(ctx context.Context, pull Pull) error
	// Merge merges a pull request if its head is that commit, and returns the commit that its base has got.
	Merge(ctx context.Context, pull Pull, head string, squash bool) (string, error)

	// Checks returns the latest run of each check on a commit of a pull request's repository.
	Checks(ctx context.Context, pull Pull, commit string) ([]Check, error)
	// Log returns what a check that failed has to say of its failure. That may be nothing.
	Log(ctx context.Context, pull Pull, check Check) (string, error)
}

// Opener returns a project's forge.
type Opener func(Options) Forge

// Options say how the forge's requests are made.
type Options struct {
	// Env is a workflow's env key, which may hold a login.
	Env map[string]string
	// Lock, if set, is a locked file that a request keeps locked if this process is killed.
	Lock *os.File
}

// Query selects issues.
type Query struct {
	// Repository is [HOST/]OWNER/NAME, or "" for the project's own.
	Repository string
	// Labels must all be on an issue. Numbers, if there are any, are the only issues to look at.
	Labels  []string
	Numbers []int
}

// Backlog is the issues of one repository.
type Backlog struct {
	// Source names the repository as a source of tasks, whichever way the query did.
	Source string
	Issues []Issue
}

// Issue holds only text that someone with write access has written or vouched for, but for the title of one that is held.
type Issue struct {
	Number           int
	URL, Title, Body string
	Comments         []Comment
	// Vouched is when someone with write access last labelled it, or else opened it.
	Vouched time.Time
	// Held says why no agent may read it, or is "". It then has no body and no comments.
	Held      string
	BlockedBy []Blocker
}

// Blocker is an issue that another waits for. It may be another repository's.
type Blocker struct {
	Number int
	URL    string
	Closed bool
}

// Comment is what someone has said of an issue, or of a line of a pull request.
type Comment struct {
	Author, Body string
	// Path and Line are those of a review's comment, and Hunk is the diff that ends there. Line is 0 for a whole file.
	Path, Hunk string
	Line       int
}

// Proposal is a pull request that is to be opened.
type Proposal struct {
	// Owner is set if the branch is in a fork.
	Owner, Branch string
	Base          string
	Title, Body   string
	Draft         bool
}

// State is where a pull request stands.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Pull is a pull request.
type Pull struct {
	// ID is the forge's own, and Repository the address of the repository that it goes to.
	ID, URL, Repository string
	State               State
	Draft, Conflicts    bool
	// Head is its last commit.
	Head string
	// Base is the branch that it goes to, and BaseTip that branch's last commit, or "" if the branch is deleted.
	// BaseCommit is where that branch was when the pull request was last changed.
	Base, BaseTip, BaseCommit string
	// Ended is when it was merged or closed, and MergeCommit what the merge gave its base.
	Ended       time.Time
	MergeCommit string
	// Reviews are the requests for changes that stand, oldest first. All are by people with write access.
	Reviews []Review
}

// Review is a request for changes.
type Review struct {
	ID, URL, Author, Body string
	Comments              []Comment
}

// Outcome is how a check has ended.
type Outcome string

// The outcomes.
const (
	Pending Outcome = "pending"
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	// Void is a check that says nothing of the commit: it was cancelled or skipped, or waits for a person.
	Void Outcome = "void"
)

// Check is one run of a check on a commit.
type Check struct {
	// Name is the same for the check's runs on other commits.
	Name, URL string
	Outcome   Outcome
	// Summary is what it reports by itself, and Job is the forge's own name for its log, or "".
	Summary, Job string
}
