package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CLI is where an agent's program keeps the user's files.
type CLI struct {
	// State are the folders that it writes, with its login and its conversations. Other programs do not see them.
	State []string
	// Private are other paths that only it may read.
	Private []string
	// Settings say what it runs and what it is told. A folder's path ends in a slash. One that is
	// missing is made, empty, or the process could make it.
	Settings []string
	// Optional are settings that cannot be made, since even an empty one has a meaning.
	Optional []string
	// TempVariable names its folder for temporary files, if it does not heed TMPDIR.
	TempVariable string
}

// Exclude hides a CLI's state.
func (p *Policy) Exclude(cli CLI) {
	p.Hide(cli.State...)
	p.Hide(cli.Private...)
}

// Admit lets the process write a CLI's state, and not its settings.
func (p *Policy) Admit(cli CLI) (err error) {
	for _, dir := range cli.State {
		if filepath.IsAbs(dir) {
			err = errors.Join(err, os.MkdirAll(dir, 0o700))
		}
	}
	for _, path := range cli.Settings {
		if filepath.IsAbs(path) && !exists(filepath.Clean(path)) {
			err = errors.Join(err, makeEmpty(path))
		}
	}
	p.admitted = slices.DeleteFunc(slices.Concat(cli.State, cli.Private), func(path string) bool { return !filepath.IsAbs(path) })
	p.Write(cli.State...)
	p.Read(cli.Private...)
	p.Protect(cli.Settings...)
	p.Protect(cli.Optional...)
	return err
}

func makeEmpty(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || strings.HasSuffix(path, "/") {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) { // Another job has just made it.
		return nil
	} else if err != nil {
		return err
	}
	if filepath.Ext(path) == ".json" {
		_, err = f.WriteString("{}\n")
	}
	return errors.Join(err, f.Close())
}
