package inspect

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Branch is a finished pipeline's, with changes that are not merged.
type Branch struct {
	Pipeline, Name string
	// Target is the branch that it began on, or "", and URL its pull request, if any.
	Target, URL string
	// Files counts those that it changes, and Added and Deleted their lines.
	Files, Added, Deleted int
}

// Candidate is a branch that the journal does not know to be merged.
type Candidate struct {
	Branch
	Root, Base string
}

// Candidates returns the branches of the pipelines that have ended since a moment.
func Candidates(state *fold.State, since time.Time) (candidates []Candidate) {
	state.Load()
	for _, p := range state.Pipelines {
		settled := p.Landed == beads.Merged || p.Landed == beads.Discarded
		if p.Git != nil && p.Outcome != "" && !p.Ended.Before(since) && !settled {
			branch := Branch{Pipeline: p.ID, Name: p.Branch(), Target: p.Git.Target, URL: p.URL}
			candidates = append(candidates, Candidate{branch, p.Root, p.Git.Base})
		}
	}
	return candidates
}

// Unmerged keeps the branches that still exist, change something, and are in
// neither their target nor HEAD. A repository that is gone has none.
func Unmerged(ctx context.Context, host site.Host, candidates []Candidate) (branches []Branch, err error) {
	type origin struct{ root, target string }
	var (
		gits     = map[origin]git.Git{}
		unmerged = map[origin]map[string]bool{}
	)
	for _, c := range candidates {
		from := origin{c.Root, c.Target}
		if unmerged[from] == nil {
			unmerged[from] = map[string]bool{}
			if repo, err := workspace.Open(ctx, host.Store.DecodeRoot(c.Root), host.Env); err == nil {
				gits[from], unmerged[from] = repo.Git(), unmergedRefs(ctx, repo.Git(), c.Target)
			}
		}
		ref := "refs/heads/" + c.Name
		if !unmerged[from][ref] {
			continue
		}
		stat, err := gits[from].Output(ctx, "diff", "--numstat", "--no-ext-diff", "--no-relative", c.Base, ref, "--")
		if err != nil {
			return nil, err
		}
		c.measure(stat)
		if c.Files > 0 {
			branches = append(branches, c.Branch)
		}
	}
	return branches, context.Cause(ctx)
}

func unmergedRefs(ctx context.Context, g git.Git, target string) map[string]bool {
	args := []string{"for-each-ref", "--format=%(refname)"}
	for _, name := range []string{"HEAD", "refs/heads/" + target} {
		if commit, _ := g.Commit(ctx, name); commit != "" { // If git cannot tell, more branches are listed, not fewer.
			args = append(args, "--no-merged="+commit)
		}
	}
	listed, _ := g.Output(ctx, append(args, "refs/heads/")...) // What cannot be listed cannot be reviewed.
	refs := map[string]bool{}
	for ref := range strings.FieldsSeq(listed) {
		refs[ref] = true
	}
	return refs
}

// measure reads git's numstat, which has dashes for a binary file's lines.
func (b *Branch) measure(numstat string) {
	for line := range strings.Lines(numstat) {
		if fields := strings.Fields(line); len(fields) > 2 {
			added, _ := strconv.Atoi(fields[0])
			deleted, _ := strconv.Atoi(fields[1])
			b.Files, b.Added, b.Deleted = b.Files+1, b.Added+added, b.Deleted+deleted
		}
	}
}
