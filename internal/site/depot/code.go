package depot

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"strconv"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// A base's bundle holds its whole history. A pipeline's hold what it has added
// to its base, each of them all of that, so that any one is enough.
const (
	bases   = "bases"
	bundles = "bundles"
	// landed holds pipelines' last commits, for the tasks that depend on them.
	landed = "landed"
)

// Mirror returns this host's copy of a checkout's repository.
func (d Depot) Mirror(ctx context.Context, home, prefix string) (*workspace.Repo, error) {
	return workspace.Mirror(ctx, d.Store.Mirror(home), prefix, d.Env)
}

// SendBase makes a commit one that pipelines can start from.
func (d Depot) SendBase(ctx context.Context, repo *workspace.Repo, commit string) error {
	name := path.Join(bases, commit)
	if digest, err := d.Files.Digest(ctx, name); err != nil || digest != "" {
		return err
	}
	return d.put(ctx, name, func(file string) error { return repo.Bundle(ctx, file, commit, "", "") })
}

// FetchBase brings a base into repo, and with it the last commits of the tasks that a pipeline depends on.
func (d Depot) FetchBase(ctx context.Context, repo *workspace.Repo, base string, from []string) error {
	// The ref is made last, so that a fetch which was cut short is made again.
	if !repo.Has(ctx, "refs/ralph/"+path.Join(bases, base)) {
		if err := d.unbundle(ctx, repo, path.Join(bases, base)); err != nil {
			return err
		}
		if _, err := repo.Keep(ctx, path.Join(bases, base), base); err != nil && !repo.Has(ctx, "refs/ralph/"+path.Join(bases, base)) {
			return err
		}
	}
	for _, commit := range from {
		if !repo.Has(ctx, commit) { // If it is not stored, that task changed nothing.
			if err := unlessMissing(d.unbundle(ctx, repo, path.Join(landed, commit))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d Depot) unbundle(ctx context.Context, repo *workspace.Repo, name string) error {
	return d.get(ctx, name, func(file string) error { return repo.Unbundle(ctx, file) })
}

// Fetch brings a checkpoint's commits into a repository that has its base.
func (d Depot) Fetch(ctx context.Context, repo *workspace.Repo, c beads.Checkpoint) error {
	if c.Bundle == "" {
		return nil
	}
	return d.unbundle(ctx, repo, c.Bundle)
}

// workNote holds the Work of the checkpoint that a tree was last saved as or rebuilt from.
const workNote = "ralph-checkpoint"

// Restore rebuilds a tree from a checkpoint, unless it has gone on from that here. The caller holds its lock.
func (d Depot) Restore(ctx context.Context, tree *workspace.Tree, c beads.Checkpoint, stay int) error {
	if tree.Exists() && (tree.Note(workNote) == c.Work || tree.Note(stayNote) == strconv.Itoa(stay)) {
		return nil
	}
	if err := d.Fetch(ctx, tree.Repo(), c); err != nil {
		return err
	}
	if err := tree.Rebuild(ctx, c.Head, c.Work); err != nil {
		return err
	}
	return errors.Join(tree.SetNote(workNote, c.Work), tree.SetNote(stayNote, strconv.Itoa(stay)))
}

// stayNote holds the stay in which that was, during which the tree is ahead of any checkpoint.
const stayNote = "ralph-stay"

// Save stores a tree's state, and fills in the rest of a checkpoint that names
// its Tree, Stay and Ignored. It stores nothing that last already has.
func (d Depot) Save(ctx context.Context, tree *workspace.Tree, pipeline, base string, c, last beads.Checkpoint) (_ beads.Checkpoint, err error) {
	err = tree.Locked(ctx, func() (err error) {
		c.Head, c.Taken = tree.Head(ctx), time.Now().UTC()
		if c.Work, err = tree.Save(ctx, "Uncommitted work", c.Ignored...); err != nil {
			return err
		}
		return errors.Join(tree.SetNote(workNote, c.Work), tree.SetNote(stayNote, strconv.Itoa(c.Stay)))
	})
	switch repo := tree.Repo(); {
	case err != nil:
	case c.Work == last.Work && !repo.Keeps(ctx, pipeline):
		c.Bundle = last.Bundle
	case c.Work != base || repo.Keeps(ctx, pipeline):
		c.Bundle = path.Join(bundles, pipeline, rand.Text())
		err = d.put(ctx, c.Bundle, func(file string) error { return repo.Bundle(ctx, file, c.Work, base, pipeline) })
	}
	return c, err
}

// SendLanded stores a task's last commit for those that depend on it.
func (d Depot) SendLanded(ctx context.Context, repo *workspace.Repo, commit, base string) error {
	if commit == base {
		return nil
	}
	return d.put(ctx, path.Join(landed, commit), func(file string) error { return repo.Bundle(ctx, file, commit, base, "") })
}
