// Package landing finds out from git what has become of finished pipelines' branches. The
// user may have merged, squashed, rebased, added to or deleted them, and told the factory nothing.
package landing

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/git"
)

// CommitTrailer names a branch's last commit, in the message of the commit that squashes it.
const CommitTrailer = "Ralph-Commit"

// Work is what the journal knows of a pipeline's branch.
type Work struct {
	Branch string
	// Target is the branch that it is meant for. If that is "" or gone, HEAD stands for it.
	Target string
	// Base is the commit that the pipeline began at. Origin is the one after which the
	// work is its own, and Commit was its last.
	Base, Origin, Commit string
}

// Fate is what git shows of a branch.
type Fate struct {
	// Landing is [beads.Ready] for work that is neither merged nor deleted, and "" if there is no work.
	Landing beads.Landing
	// Tip is the branch's last commit, or the last that is known if the branch is gone.
	Tip string
	// As is the target's commit that has the work, if a squash or a rebase has left Tip out of its history.
	As string
}

// Surveyor remembers what it has worked out, for as long as neither branch moves. It is safe for concurrent use.
type Surveyor struct {
	mu sync.Mutex
	// known holds the last finding for each branch.
	known map[string]finding
}

type finding struct {
	tip, head string
	merged    bool
	as        string
}

// Survey returns the fate of each of one repository's branches. It runs git a few times for
// all of them, and again only for a branch whose files have all been changed in its target.
func (s *Surveyor) Survey(ctx context.Context, g git.Git, works []Work) ([]Fate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[string]finding{}
	}
	heads, err := branchHeads(ctx, g)
	if err != nil {
		return nil, err
	}
	stale := map[string][]Work{}
	for _, w := range works {
		w.Commit = cmp.Or(heads[w.Branch], w.Commit)
		head := cmp.Or(heads[w.Target], heads[""])
		if last := s.known[w.Branch]; last.tip != w.Commit || last.head != head {
			stale[head] = append(stale[head], w)
		}
	}
	for head, works := range stale {
		if err := s.examine(ctx, target{git: g, head: head}, works); err != nil {
			return nil, err
		}
	}
	fates := make([]Fate, len(works))
	for i, w := range works {
		found := s.known[w.Branch]
		fates[i] = Fate{Landing: beads.Ready, Tip: found.tip, As: found.as}
		switch {
		case found.tip == w.Base:
			fates[i].Landing = ""
		case found.merged:
			fates[i].Landing = beads.Merged
		case heads[w.Branch] == "":
			fates[i].Landing = beads.Discarded
		}
	}
	return fates, nil
}

// branchHeads returns each branch's commit by name, and under "" that of the user's own branch which is checked out.
func branchHeads(ctx context.Context, g git.Git) (map[string]string, error) {
	listed, err := g.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname:strip=2) %(HEAD)", "refs/heads/")
	heads := map[string]string{}
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		heads[fields[1]] = fields[0]
		if len(fields) > 2 && !strings.HasPrefix(fields[1], "ralph/") {
			heads[""] = fields[0]
		}
	}
	return heads, err
}

// examine finds out which of some branches are in one target.
func (s *Surveyor) examine(ctx context.Context, t target, works []Work) error {
	found := map[string]finding{}
	for _, w := range works {
		found[w.Branch] = finding{tip: w.Commit, head: t.head}
	}
	inside, outside, err := t.divide(ctx, works)
	if err != nil {
		return err
	}
	for _, w := range inside {
		found[w.Branch] = finding{tip: w.Commit, head: t.head, merged: true}
	}
	copies, err := t.findCopies(ctx, outside)
	if err != nil {
		return err
	}
	for branch, as := range copies {
		found[branch] = finding{tip: found[branch].tip, head: t.head, merged: true, as: as}
	}
	maps.Copy(s.known, found)
	return nil
}
