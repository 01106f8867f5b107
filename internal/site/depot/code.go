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

// A base's bundle holds its whole history. Each bundle of a pipeline holds all
// that the pipeline has added to its base, so that any one is enough.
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
	if err := d.fetchBase(ctx, repo, base); err != nil {
		return err
	}
	for _, commit := range from {
		has, err := repo.Has(ctx, commit)
		if err == nil && !has {
			err = unlessMissing(d.unbundle(ctx, repo, path.Join(landed, commit))) // A task that changed nothing has no bundle.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fetchBase makes the base's ref last, so that a fetch which was cut short is made again.
func (d Depot) fetchBase(ctx context.Context, repo *workspace.Repo, base string) error {
	name := path.Join(bases, base)
	if has, err := repo.Has(ctx, "refs/ralph/"+name); err != nil || has {
		return err
	}
	if err := d.unbundle(ctx, repo, name); err != nil {
		return err
	}
	ref, keepErr := repo.Keep(ctx, name, base)
	if keepErr == nil {
		return nil
	}
	if has, err := repo.Has(ctx, ref); !has { // Another job may have made the ref at the same moment.
		return errors.Join(keepErr, err)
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

// Restore rebuilds a tree from a checkpoint, unless the tree has gone on from that checkpoint on this host. The caller holds its lock.
func (d Depot) Restore(ctx context.Context, tree *workspace.Tree, c beads.Checkpoint, stay int) error {
	if tree.Exists() && (tree.Note(workNote) == c.Work || tree.Note(stayNote) == strconv.Itoa(stay)) {
		return nil
	}
	if err := d.Fetch(ctx, tree.Repo(), c); err != nil {
		return err
	}
	if err := tree.History.Rebuild(ctx, c.Head, c.Work, c.Ignored); err != nil {
		return err
	}
	return errors.Join(tree.SetNote(workNote, c.Work), tree.SetNote(stayNote, strconv.Itoa(stay)))
}

// stayNote holds the [beads.Checkpoint.Stay] of that checkpoint. Until the pipeline moves to
// another worker, which raises that number, the tree is ahead of any checkpoint.
const stayNote = "ralph-stay"

// Save stores a tree's state, and fills in the rest of a checkpoint that names
// its Tree, Stay and Ignored. It stores nothing that last already has.
func (d Depot) Save(ctx context.Context, tree *workspace.Tree, pipeline, base string, c, last beads.Checkpoint) (_ beads.Checkpoint, err error) {
	err = tree.Locked(ctx, func() (err error) {
		c.Taken = time.Now().UTC()
		c.Head, err = tree.Head(ctx)
		if err != nil {
			return err
		}
		c.Work, err = tree.Files.Save(ctx, "Uncommitted work", c.Ignored...)
		if err != nil {
			return err
		}
		return errors.Join(tree.SetNote(workNote, c.Work), tree.SetNote(stayNote, strconv.Itoa(c.Stay)))
	})
	if err != nil {
		return c, err
	}
	repo := tree.Repo()
	setAside, err := repo.Keeps(ctx, pipeline)
	switch {
	case err != nil:
	case c.Work == last.Work && !setAside:
		c.Bundle = last.Bundle
	case c.Work != base || setAside:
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

// SendCommit stores a commit that the user has added to a pipeline's branch, for that pipeline and
// for those that depend on it. It returns the bundle of a checkpoint at that commit.
func (d Depot) SendCommit(ctx context.Context, repo *workspace.Repo, pipeline, commit, base string) (bundle string, _ error) {
	if commit == base {
		return "", nil
	}
	bundle = path.Join(bundles, pipeline, rand.Text())
	if err := d.put(ctx, bundle, func(file string) error { return repo.Bundle(ctx, file, commit, base, pipeline) }); err != nil {
		return "", err
	}
	return bundle, d.SendLanded(ctx, repo, commit, base)
}
