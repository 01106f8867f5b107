// Package product finds and checks the files that a step says it writes.
package product

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

const maxArtifacts = 20

// Path is one entry of produces: a file, a folder or a glob.
type Path struct {
	literal, glob string
}

var globSigns = regexp.MustCompile(`[\\*?\[\]{}]`)

func escape(s string) string { return globSigns.ReplaceAllString(s, `\$0`) }

// Paths fills the {{…}} fields of produces. A value is never read as a glob.
func Paths(produces []string, values map[string]string) []Path {
	escaped := map[string]string{}
	for field, value := range values {
		escaped[field] = escape(value)
	}
	paths := make([]Path, len(produces))
	for i, entry := range produces {
		paths[i] = Path{template.Fill(entry, values), template.Fill(entry, escaped)}
	}
	return paths
}

func (p Path) String() string { return p.literal }

// Glob returns the path as a pattern.
func (p Path) Glob() string { return p.glob }

// Produces returns the paths that a job's step lists under produces.
func Produces(job *protocol.Job) []Path { return Paths(job.Step.Produces, job.Values) }

// Gate returns the path of a job's gate, and whether its step has one.
func Gate(job *protocol.Job) (Path, bool) {
	if job.Step.Gate == nil {
		return Path{}, false
	}
	return Paths([]string{job.Step.Gate.File}, job.Values)[0], true
}

// Declared returns all the files that a job's step says it writes.
func Declared(job *protocol.Job) []Path {
	if gate, gated := Gate(job); gated {
		return append(Produces(job), gate)
	}
	return Produces(job)
}

// Files yields the files that the paths match or hold.
func Files(root string, paths []Path) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, p := range paths {
			for file := range contents(p.matches(root)) {
				if !yield(file) {
					return
				}
			}
		}
	}
}

// Check returns a line for each path that does not hold: it must match a file
// that is not empty, or a folder with one. Unless since is zero, that file
// must also have been written after it.
func Check(root string, paths []Path, since time.Time) (problems []string) {
	for _, p := range paths {
		if problem := p.check(root, since); problem != "" {
			problems = append(problems, fmt.Sprintf("%s %s", p, problem))
		}
	}
	return problems
}

func (p Path) check(root string, since time.Time) string {
	matches := p.matches(root)
	if len(matches) == 0 {
		return "does not exist"
	}
	problem := "is empty"
	for _, changed := range contents(matches) {
		if changed.After(since) {
			return ""
		}
		problem = "was there before the step, and was not written by it"
	}
	return problem
}

// Artifacts lists what exists of the paths, relative to root where it can be.
func Artifacts(root string, paths []Path) []string {
	var found []string
	for _, p := range paths {
		for _, match := range p.matches(root) {
			if rel, err := filepath.Rel(root, match); err == nil && filepath.IsLocal(rel) {
				match = rel
			}
			if len(found) < maxArtifacts && !slices.Contains(found, match) {
				found = append(found, match)
			}
		}
	}
	return found
}

// matches prefers the literal reading, so that app/[id].tsx means that file if it exists.
func (p Path) matches(root string) []string {
	literal, glob := p.literal, p.glob
	if literal == "" {
		return nil
	}
	if !filepath.IsAbs(literal) {
		literal, glob = filepath.Join(root, literal), filepath.Join(escape(root), glob)
	}
	if _, err := os.Stat(literal); err == nil {
		return []string{literal}
	}
	matches, _ := doublestar.FilepathGlob(glob, doublestar.WithNoFollow()) // The loader has refused a bad pattern.
	return matches
}

// contents yields each file at or below the paths that is not empty, with the
// time of its last change.
func contents(paths []string) iter.Seq2[string, time.Time] {
	return func(yield func(string, time.Time) bool) {
		more := true
		visit := func(path string, entry fs.DirEntry, _ error) error {
			switch changed, full := lastChange(path); {
			case entry != nil && entry.IsDir() && entry.Name() == ".git":
				return fs.SkipDir
			case full && !yield(path, changed):
				more = false
				return fs.SkipAll
			}
			return nil
		}
		for _, path := range paths {
			if target, err := filepath.EvalSymlinks(path); err == nil && more {
				_ = filepath.WalkDir(target, visit) // visit returns no error of its own.
			}
		}
	}
}

// lastChange returns the inode's change time, which cp -p, mv and tar cannot
// set back, and whether path is a file with something in it.
func lastChange(path string) (changed time.Time, full bool) {
	var stat unix.Stat_t
	full = unix.Stat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Size > 0
	return time.Unix(stat.Ctim.Unix()), full
}
