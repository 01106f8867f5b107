package beads

import (
	"time"

	"github.com/ralphfactory/ralph-factory/workflows"
)

// Definition is all that a pipeline needs to be run.
type Definition struct {
	Workflow *workflows.Workflow `json:"workflow"`
	// Name takes the place of the workflow's, and Land of its land key, if the operator gave them.
	Name string         `json:"name,omitempty"`
	Land workflows.Land `json:"land,omitempty"`
	// Follow is set if the operator asked for the pull request to be followed.
	Follow bool `json:"follow,omitempty"`
	// Root is the project root. If relative, it is to the state folder, so
	// that a project can be moved or copied with its state.
	Root string `json:"root"`
	// Source is the workflow's file. If relative, it is to the project root.
	Source string `json:"source"`
	// Home is set on a cluster. It identifies the checkout that the pipeline was started from.
	Home string `json:"home,omitempty"`
	// Git is set if the pipeline works in worktrees.
	Git *Git `json:"git,omitempty"`
	// Task is set if it does one of a list of tasks, and After then names the
	// pipelines of the tasks that this one depends on.
	Task  *Task    `json:"task,omitempty"`
	After []string `json:"after,omitempty"`
	// StartingRun reports that the checks are tried on the first commit before any agent
	// works. Behind names the pipeline that does so for this one too, if there is one.
	StartingRun bool   `json:"starting_run,omitempty"`
	Behind      string `json:"behind,omitempty"`
}

// Git is where in the project's repository a pipeline began.
type Git struct {
	// Base is the commit that HEAD was at, and Target its branch, or "" if it was detached.
	Base   string `json:"base"`
	Target string `json:"target,omitempty"`
	// Prefix is the project's folder within the repository, or "".
	Prefix string `json:"prefix,omitempty"`
}

// Task is one entry of a list of tasks.
type Task struct {
	// Source is the list's file or folder. If relative, it is to the project root. For an issue it names the repository.
	Source      string `json:"source"`
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// PRDContent is the text of the sections that PRDReference names.
	PRDReference string   `json:"prd_reference,omitempty"`
	PRDContent   string   `json:"prd_content,omitempty"`
	Touches      []string `json:"touches,omitempty"`
	Hints        string   `json:"hints,omitempty"`
	Roles        []string `json:"roles,omitempty"`
	// URL is set if the task is an issue, and Vouched is then when someone with write access last labelled it, or else opened it.
	URL     string    `json:"url,omitempty"`
	Vouched time.Time `json:"vouched,omitzero"`
}
