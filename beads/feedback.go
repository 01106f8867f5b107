package beads

import (
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// Feedback is something that has happened to a pipeline's pull request, and that the pipeline has to answer.
type Feedback struct {
	Kind FeedbackKind `json:"kind"`
	// Head was the pull request's last commit then, and Base that of the branch which it goes to.
	Head string `json:"head,omitempty"`
	Base string `json:"base,omitempty"`
	// Ended is when it was merged or closed, by the forge's clock.
	Ended time.Time `json:"ended,omitzero"`
	// Failure goes with [ChecksFailed], and Reviews with [ChangesRequested].
	Failure *escalation.Failure `json:"failure,omitempty"`
	Reviews []Review            `json:"reviews,omitempty"`
}

// FeedbackKind says what has happened. Later releases may add kinds.
type FeedbackKind string

// The kinds of feedback.
const (
	ChecksFailed     FeedbackKind = "checks_failed"
	ChangesRequested FeedbackKind = "changes_requested"
	// BaseMoved is a base that the branch has to take in, as when the two conflict.
	BaseMoved FeedbackKind = "base_moved"
	// FoundationMerged is the merge of a pull request that this one was built on.
	FoundationMerged FeedbackKind = "foundation_merged"
	PullMerged       FeedbackKind = "merged"
	PullClosed       FeedbackKind = "closed"
)

// Review names a review of a pull request.
type Review struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}
