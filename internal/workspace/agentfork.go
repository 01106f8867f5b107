package workspace

import (
	"context"
	"slices"
	"strings"
)

// This file tells an agent that has left the earlier steps' work behind from one that has only rewritten their commits.

// writing is git's format for what a commit keeps when it is amended, rebased or picked.
const writing = "%at %an %s"

// headMove is a move of the agent's HEAD to another commit.
type headMove struct {
	// action is the start of what git's log of HEAD says, such as "reset".
	action string
	// from and to are the commits, as [writing] gives them.
	from, to string
	// id is that of the second.
	id string
}

// moves returns those since the repository was made, latest first.
func (a AgentGit) moves(ctx context.Context) (moves []headMove, _ error) {
	log := func(args ...string) ([]string, error) {
		return a.git().Paths(ctx, slices.Concat([]string{"log", "-z", "--no-show-signature", "--format=%H%n" + writing + "%n%gs"}, args, []string{"--"})...)
	}
	entries, err := log("--walk-reflogs", "HEAD")
	if err != nil {
		return nil, err
	}
	first, err := log("-1", a.loan().Base)
	entries = append(entries, first...)
	for i := 1; i < len(entries); i++ {
		to, from := strings.SplitN(entries[i-1], "\n", 3), strings.SplitN(entries[i], "\n", 3)
		if action, _, _ := strings.Cut(to[2], ":"); to[0] != from[0] {
			moves = append(moves, headMove{action, from[1], to[1], to[0]})
		}
	}
	return moves, err
}

// fork returns the commit at which the agent's HEAD has left the history of the tree's. It returns
// "" if there is none, or if the agent has only rewritten the commits since, as a rebase does.
func (a AgentGit) fork(ctx context.Context) (string, error) {
	head, err := a.head(ctx)
	if head == "" {
		return "", err
	}
	g, base := a.git(), a.loan().Base
	fork, err := g.Lookup(ctx, "merge-base", base, head)
	if fork == "" || fork == base {
		return "", err
	}
	written := func(tip string) ([]string, error) {
		return g.Paths(ctx, "log", "-z", "--no-merges", "--no-show-signature", "--format="+writing, fork+".."+tip)
	}
	ours, err := written(base)
	if err != nil {
		return "", err
	}
	theirs, err := written(head)
	if err != nil {
		return "", err
	}
	moves, _ := a.moves(ctx) // Without a log of HEAD, the commits must speak for themselves.
	for _, m := range moves {
		if m.action == "commit (amend)" && slices.Contains(theirs, m.to) { // It may have a new subject.
			theirs = append(theirs, m.from)
		}
	}
	if !slices.ContainsFunc(ours, func(commit string) bool { return !slices.Contains(theirs, commit) }) {
		return "", nil
	}
	if soft, err := a.resetSoftly(ctx, moves); err != nil || soft {
		return "", err
	}
	return fork, nil
}

// resetSoftly reports whether the agent has left the tree's history by one reset that kept the files.
// Git does not log its kind, but a hard one would have written each file in which the two commits differ.
func (a AgentGit) resetSoftly(ctx context.Context, moves []headMove) (bool, error) {
	moves = slices.DeleteFunc(moves, func(m headMove) bool { return strings.HasPrefix(m.action, "commit") })
	if len(moves) != 1 || moves[0].action != "reset" {
		return false, nil
	}
	l := a.loan()
	differing, err := a.git().Paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", "--diff-filter=d", moves[0].id, l.Base)
	return slices.ContainsFunc(differing, func(path string) bool {
		return isFile(a.tree.path(path)) && changeTime(a.tree.path(path)).Before(l.Made)
	}), err
}
