// Package depot carries code, rules and logs between the hosts of a cluster,
// which share no disk, through its object store.
package depot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Depot is one host's access to the object store. It is safe for concurrent use.
type Depot struct {
	Files *cluster.Files
	// Store holds this host's copies.
	Store store.Dir
	// Env is git's environment.
	Env []string
}

// put stores the file that write makes at the path that it is given.
func (d Depot) put(ctx context.Context, name string, write func(path string) error) error {
	return inTempFile(func(path string) error {
		if err := write(path); err != nil {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		return d.Files.Put(ctx, name, f)
	})
}

// get calls read with the path of a copy of what is stored under a name.
func (d Depot) get(ctx context.Context, name string, read func(path string) error) error {
	return inTempFile(func(path string) error {
		err := d.Files.Get(ctx, name, func(content io.Reader) error {
			f, err := os.Create(path)
			if err != nil {
				return err
			}
			_, err = io.Copy(f, content)
			return errors.Join(err, f.Close())
		})
		if err != nil {
			return err
		}
		return read(path)
	})
}

func inTempFile(use func(path string) error) error {
	dir, err := os.MkdirTemp("", "ralph-depot-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is the system's to clear at the latest.
	return use(dir + "/file")
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Forget removes the logs of pipelines, and their bundles but for those that are to be kept.
func (d Depot) Forget(ctx context.Context, pipelines, keep map[string]bool) error {
	return d.Files.Remove(ctx, func(name string) bool {
		kind, rest, _ := strings.Cut(name, "/")
		pipeline, _, _ := strings.Cut(rest, "/")
		return (kind == logs || kind == bundles) && pipelines[pipeline] && !keep[name]
	})
}
