package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Change is a pipeline's own work, apart from that of the tasks which it depends on.
type Change struct {
	// From and To are the commits that it lies between.
	From, To string
	Files    []File
}

// File is one that a change touches. Its fields are those of the Go API's ChangedFile.
type File struct {
	Path           string
	Added, Deleted int
	Binary         bool
}

// OwnChange returns what a pipeline with a branch has committed, with what the user has added there.
func OwnChange(ctx context.Context, s *site.Site, p *fold.Pipeline) (Change, error) {
	g, c, err := ownRange(ctx, s, p)
	if err != nil {
		return c, err
	}
	entries, err := g.Paths(ctx, "diff-tree", "-r", "--numstat", "-z", "--no-renames", c.From, c.To)
	for _, entry := range entries {
		fields := strings.SplitN(entry, "\t", 3)
		file := File{Path: fields[2], Binary: fields[0] == "-"}
		file.Added, _ = strconv.Atoi(fields[0]) // A binary file has dashes, and no lines.
		file.Deleted, _ = strconv.Atoi(fields[1])
		c.Files = append(c.Files, file)
	}
	return c, err
}

// OwnDiff returns [OwnChange] as git prints it, or with stat a line for each file.
func OwnDiff(ctx context.Context, s *site.Site, pipeline string, stat bool) (string, error) {
	p, err := s.Client.Pipeline(ctx, pipeline)
	if err != nil {
		return "", err
	}
	if p.Git == nil {
		return "", errShared(p)
	}
	g, c, err := ownRange(ctx, s, p)
	if err != nil {
		return "", err
	}
	diff, err := g.Output(ctx, append(diffArguments(stat), c.From, c.To, "--")...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}

// ownRange returns a change without its files, and git in a repository that has its commits.
func ownRange(ctx context.Context, s *site.Site, p *fold.Pipeline) (git.Git, Change, error) {
	repo, last, err := holder(ctx, s, p)
	if err != nil {
		return git.Git{}, Change{}, err
	}
	g, c := repo.Git(), Change{From: p.Origin()}
	for _, name := range []string{"refs/heads/" + p.Branch(), p.DiscardedRef(), last, p.Git.Base} {
		if c.To == "" && name != "" && err == nil {
			c.To, err = g.Commit(ctx, name)
		}
	}
	if c.To == "" {
		return g, c, cmp.Or(err, fmt.Errorf("the repository has none of the commits of the pipeline %s", p.ID))
	}
	// The user may have rebased the branch, or merged its target into it. Where git cannot tell, nothing is hidden.
	fork, _ := g.Lookup(ctx, "merge-base", "refs/heads/"+p.Target(), c.To)
	if intact, _ := g.Contains(ctx, c.To, c.From); !intact {
		c.From = p.Git.Base
	}
	base, _ := workspace.TakenBase(ctx, g, c.From, c.To)
	c.From = cmp.Or(base, c.From)
	if later, _ := g.Contains(ctx, cmp.Or(fork, c.From), c.From); later && fork != "" && fork != c.To && p.Landed != beads.Merged {
		c.From = fork
	}
	return g, c, nil
}

// holder returns a repository on this host that has a pipeline's commits, and the last that is known of them, or "".
func holder(ctx context.Context, s *site.Site, p *fold.Pipeline) (_ *workspace.Repo, last string, _ error) {
	if s.Transport.Arrived(p) {
		if repo, err := s.Transport.Repo(ctx, p); err == nil {
			return repo, p.Commit, nil
		}
	}
	tree, err := s.Transport.Tree(ctx, p, nil)
	if err != nil {
		return nil, "", err
	}
	last, err = tree.Head(ctx)
	return tree.Repo(), last, err
}
