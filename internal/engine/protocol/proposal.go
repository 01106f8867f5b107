package protocol

import "github.com/ralphfactory/ralph-factory/beads"

// Proposal is what a landing needs to open a pull request, or to bring one up to date.
type Proposal struct {
	// Pushed is the commit that the last landing gave the pull request, or "".
	Pushed string `json:",omitempty"`
	// URL is "" until there is one. Former holds the addresses of those that the pipeline is done with.
	URL    string   `json:",omitempty"`
	Former []string `json:",omitempty"`
	// Under are the pipelines whose work the branch has, the nearest last. The pipeline is among them if it has been merged before.
	Under []Foundation `json:",omitempty"`
	// CatchUp has the base merged into the branch.
	CatchUp bool `json:",omitempty"`
	// Reviews are owed a reply.
	Reviews []beads.Review `json:",omitempty"`
	// Reworked reports that a step has run since the last landing. The rest tells of the steps' latest work.
	Reworked  bool         `json:",omitempty"`
	Summaries []string     `json:",omitempty"`
	Checks    []string     `json:",omitempty"`
	Proof     *beads.Proof `json:",omitempty"`
	FollowUps []string     `json:",omitempty"`
}

// Foundation is a pipeline whose work another has.
type Foundation struct {
	Branch string
	// URL is set while its pull request is open.
	URL string `json:",omitempty"`
	// Commit and As are as in [fold.Merged].
	Commit, As string `json:",omitempty"`
}

// Feedback tells the Router what has happened to a pipeline's pull request. The reply is whether the pipeline is reopened for it.
type Feedback struct {
	// Worker is given the pipeline then. It may be "".
	Worker        string
	Pipeline, URL string
	// EndSeq is as in [Settlement].
	EndSeq   uint64
	Feedback beads.Feedback
	// Text says it in words, for agents if they are to answer it.
	Text string `json:",omitempty"`
	// Squashed is as in [beads.Result], for a pull request that is merged.
	Squashed string `json:",omitempty"`
}
