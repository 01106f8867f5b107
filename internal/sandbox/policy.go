// Package sandbox confines a process. A [Policy] says what the process may write, read and reach,
// and a [Tool] enforces that: bubblewrap on Linux, and sandbox-exec on macOS.
//
// The package knows nothing of jobs or worktrees. Their packages add rules to the policy.
package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a process may do with a path.
type access int

const (
	hidden access = iota
	readable
	writable
)

// rule gives an access to a path and all below it.
type rule struct {
	path   string
	access access
}

// Policy is what a confined process may do. A path without a rule can be read, and not written.
// The rule with the longest path holds, and the later of two for one path. Paths that are not absolute are ignored.
type Policy struct {
	// Temp is the private folder for temporary files. No confined process may be able to write to its parent.
	Temp string
	// Offline takes the network away.
	Offline bool

	rules     []rule
	protected []string
	// admitted are the paths of the CLI that is to run.
	admitted []string
	reserved []string
}

// Write lets the process change paths.
func (p *Policy) Write(paths ...string) { p.add(writable, paths) }

// Read lets the process read paths, even in a hidden folder, and not change them.
func (p *Policy) Read(paths ...string) { p.add(readable, paths) }

// Hide keeps the process from reading paths.
func (p *Policy) Hide(paths ...string) { p.add(hidden, paths) }

// Protect keeps the process from changing paths. Unlike [Policy.Read] it reveals
// nothing, so it is safe for a path that the process could have made a link. A Write of the same path lifts it.
func (p *Policy) Protect(paths ...string) { p.protected = append(p.protected, paths...) }

// Reserve marks paths as the factory's own, so that [Policy.Explain] never advises to open them. It changes no access.
func (p *Policy) Reserve(paths ...string) { p.reserved = append(p.reserved, paths...) }

func (p *Policy) add(a access, paths []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			p.rules = append(p.rules, rule{filepath.Clean(path), a})
		}
	}
}

// Reach keeps paths readable that the rules so far would hide, such as a program among the
// temporary files. It reveals the hidden folder's whole entry, since a program needs the files around it.
func (p *Policy) Reach(paths ...string) {
	for _, path := range paths {
		r := view(p.rules).ruleFor(filepath.Clean(path))
		if name, below := strings.CutPrefix(filepath.Clean(path), r.path+"/"); below && r.access == hidden {
			first, _, _ := strings.Cut(name, "/")
			if entry := filepath.Join(r.path, first); !isLink(entry) {
				p.Read(entry)
			}
		}
	}
}

// Guard returns a test for a path that the factory itself is to read or write on a confined
// process's behalf. It refuses what that process could not do, wherever the path's links lead.
func (p *Policy) Guard() func(path string, write bool) error {
	v := append(p.view(), rule{"/proc", hidden}) // The factory's shows more than the sandbox's.
	return func(path string, write bool) error {
		switch a := v.accessOf(realPath(path)); {
		case write && a != writable:
			return fmt.Errorf("%s: the sandbox forbids writing it", path)
		case a == hidden:
			return fmt.Errorf("%s: permission denied by the sandbox", path)
		}
		return nil
	}
}

// view is a policy as it applies to the files of the moment. Its paths are free of links, and a folder's rule precedes those within it.
type view []rule

func (p *Policy) view() view {
	given := Policy{rules: slices.Clone(p.rules)}
	given.Write(p.Temp)
	var open []string
	for _, r := range given.rules {
		if r.access == writable {
			open = append(open, realPath(r.path))
		}
	}
	planted := func(link string) bool {
		return slices.ContainsFunc(open, func(dir string) bool { return within(link, dir) })
	}
	byPath := map[string]access{}
	for _, r := range given.rules {
		// A link that a confined process could have made must not lead a later one to more.
		if path, links := resolve(r.path); r.access == hidden || !slices.ContainsFunc(links, planted) {
			byPath[path] = r.access
		}
	}
	for _, path := range p.protected {
		if path = realPath(path); viewOf(byPath).accessOf(path) == writable && byPath[path] != writable {
			byPath[path] = readable
		}
	}
	return viewOf(byPath)
}

func viewOf(byPath map[string]access) (v view) {
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		v = append(v, rule{path, byPath[path]})
	}
	return v
}

func (v view) ruleFor(path string) rule {
	found := rule{"", readable}
	for _, r := range v {
		if within(path, r.path) && len(r.path) >= len(found.path) {
			found = r
		}
	}
	return found
}

func (v view) accessOf(path string) access { return v.ruleFor(path).access }

// pins returns the writable folders that hold a path with less access. Were one renamed, another file could take that path.
func (v view) pins() (dirs []string) {
	for _, r := range v {
		outer := v.ruleFor(filepath.Dir(r.path))
		if r.access == writable || outer.access != writable {
			continue
		}
		for dir := filepath.Dir(r.path); dir != outer.path; dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

// within reports whether a path is a folder, or lies in it.
func within(path, dir string) bool {
	return dir == "/" || strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func realPath(path string) string {
	path, _ = resolve(path)
	return path
}

// maxLinks is where the system gives up on a path too.
const maxLinks = 40

// resolve returns an absolute path free of links, and where the links are that it has followed. The path need not exist.
func resolve(path string) (resolved string, links []string) {
	resolved = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, cmp.Or(rest[0], "."))
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			resolved = next
			continue
		}
		links, rest = append(links, next), append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}
