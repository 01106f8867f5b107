// Package store lays out the state folder.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// ErrForeign is a folder that holds something else than a store.
var ErrForeign = errors.New("neither empty nor a state folder")

// Dir is the absolute path of a state folder, which need not exist yet.
type Dir string

// Locate returns the folder at path with its links resolved, so that every
// process has the same name for it, before and after it is made.
func Locate(path string) (Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return Dir(resolved), err
	}
	parent, err := Locate(filepath.Dir(path))
	return Dir(parent.path(filepath.Base(path))), err
}

func (d Dir) path(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// Lock is the file locked by the process that hosts the server and the Router.
func (d Dir) Lock() string { return d.path("lock") }

// ForgeLock is held by the process that is commenting on issues.
func (d Dir) ForgeLock() string { return d.path("forge.lock") }

// Endpoint is the file that tells other processes how to reach that server.
func (d Dir) Endpoint() string { return d.path("server.json") }

// Streams is the server's own folder.
func (d Dir) Streams() string { return d.path("nats") }

// Mark is the journal's high-water mark.
func (d Dir) Mark() string { return d.path("journal.mark") }

// JournalCache spares commands most of the journal. It may be deleted at any time.
func (d Dir) JournalCache() string { return d.path("journal.cache") }

// Handoff is the page of an escalation.
func (d Dir) Handoff(ask string) string { return d.path("handoffs", ask+".md") }

// Log is what one job printed.
func (d Dir) Log(pipeline string, job int, step string) string {
	return d.path("logs", pipeline, fmt.Sprintf("%03d-%s.log", job, slug(step)))
}

// DetachedLog is what a detached command printed, named for its first pipeline.
func (d Dir) DetachedLog(pipeline string) string { return d.path("logs", pipeline, "detached.log") }

// Logs is the folder of all that a pipeline's jobs have printed and been told.
func (d Dir) Logs(pipeline string) string { return d.path("logs", pipeline) }

// Prompt is the whole prompt that one job's agent was given.
func (d Dir) Prompt(pipeline string, job int) string {
	return d.path("logs", pipeline, fmt.Sprintf("%03d.prompt.md", job))
}

// Notes is the folder of what a pipeline's jobs must remember across a crash.
func (d Dir) Notes(pipeline string) string { return d.path("notes", pipeline) }

// Note is where a job writes a fact of that kind for the jobs after it. Read it at [Dir.FindNote].
func (d Dir) Note(pipeline string, job int, kind string) string {
	return filepath.Join(d.Notes(pipeline), fmt.Sprintf("%03d.%s", job, kind))
}

// FindNote returns the file that holds a note, and whether there is one. The
// first release wrote its notes among the logs, so that folder is searched too.
func (d Dir) FindNote(pipeline string, job int, kind string) (path string, found bool) {
	path = d.Note(pipeline, job, kind)
	if exists(path) {
		return path, true
	}
	if old := filepath.Join(d.Logs(pipeline), filepath.Base(path)); exists(old) {
		return old, true
	}
	return path, false
}

// Reports is the folder of the reports that a pipeline's reviewers have written.
func (d Dir) Reports(pipeline string) string { return d.path("reports", pipeline) }

// Results is the folder of running scripts' result files.
func (d Dir) Results() string { return d.path("results") }

// Mirror is this host's copy of the repository of a checkout that has sent work to a cluster.
func (d Dir) Mirror(home string) string { return d.path("mirrors", slug(home)) }

// Rules is this host's copy of one version of such a checkout's prompt files.
func (d Dir) Rules(version string) string { return d.path("rules", version) }

// IndexCache holds what the codebase index knows of files.
func (d Dir) IndexCache() string { return d.path("index.cache") }

// slug makes a step's id fit to be part of a file name.
func slug(step string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, text.Head(step, 60))
}

// EncodeRoot returns a project root as it is journalled: relative if the state
// folder lies in it, so that both can be moved or copied together.
func (d Dir) EncodeRoot(root string) string {
	if down, err := filepath.Rel(root, string(d)); err == nil && filepath.IsLocal(down) {
		if up, err := filepath.Rel(string(d), root); err == nil {
			return up
		}
	}
	return root
}

// DecodeRoot is the reverse of EncodeRoot.
func (d Dir) DecodeRoot(root string) string {
	if filepath.IsAbs(root) {
		return root
	}
	return d.path(root)
}

// FindRoot is DecodeRoot for a project that is the folder prefix of its repository. If that folder
// is gone, as after a move, and this one lies in a repository's .git, it is taken from there.
func (d Dir) FindRoot(root, prefix string) string {
	root = d.DecodeRoot(root)
	if parent := filepath.Dir(string(d)); filepath.Base(parent) == ".git" && !exists(root) {
		return filepath.Join(filepath.Dir(parent), prefix)
	}
	return root
}

// Exists reports whether a store has been made here.
func (d Dir) Exists() bool {
	_, err := os.Stat(d.path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(d.Streams())
	}
	return !errors.Is(err, fs.ErrNotExist)
}

// Is reports whether the folder is a store, without taking one that cannot be read for it.
func (d Dir) Is() bool {
	_, format := os.Stat(d.path("format"))
	_, lock := os.Stat(d.Lock())
	return format == nil && lock == nil
}

// Check refuses a folder that is a store of a later format, or that holds
// something else than a store. It changes nothing.
func (d Dir) Check() error {
	// Listed first, since a store that is being made shows its format before anything else.
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the state folder cannot be read: %w", err)
	}
	if d.Exists() {
		if found := d.format(); found > Format {
			return fmt.Errorf("the state folder %s has format %d, and this version reads up to %d; upgrade the factory", d, found, Format)
		}
		return nil
	}
	for _, e := range entries {
		if !slices.Contains([]string{"lost+found", ".DS_Store", ".gitkeep"}, e.Name()) {
			return fmt.Errorf("%s is %w: it holds %s", d, ErrForeign, e.Name())
		}
	}
	return nil
}

// Create makes the store if it is not there, for its owner's eyes only.
func (d Dir) Create() error {
	if _, err := os.Stat(d.path(".gitignore")); err == nil {
		return nil
	}
	// The parent may be the project's .ralph, which is no secret.
	err := os.MkdirAll(filepath.Dir(string(d)), 0o755) //nolint:gosec // See above.
	if err == nil {
		err = os.MkdirAll(string(d), 0o700)
	}
	if err == nil {
		err = os.Chmod(string(d), 0o700) //nolint:gosec // It is a folder.
	}
	if err == nil && d.format() == 0 { // An earlier format stays until a record is written.
		err = os.WriteFile(d.path("format"), fmt.Appendln(nil, Format), 0o600)
	}
	if err == nil {
		err = WriteFile(d.path(".gitignore"), []byte("*\n"))
	}
	if err != nil {
		return fmt.Errorf("make the state folder: %w", err)
	}
	return nil
}

// WriteFile replaces a file in one move, making its folder if need be.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Append opens a log for writing, making its folder if need be.
func Append(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}
