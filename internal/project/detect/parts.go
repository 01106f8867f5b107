package detect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// maxDepth is how far below the root a part is looked for, and maxParts how many are taken.
	maxDepth = 3
	maxParts = 12
)

// sideline matches the folders whose projects are no part of the product.
var sideline = regexp.MustCompile(`(?i)(?:^|/)(?:(?:.*[-_])?(?:examples?|samples?|demos?|fixtures?|templates?|benchmarks?|e2e)|docs?|website|scripts|tests?|__\w+__|` +
	`third[-_]?party|external|extern|deps|archived?|legacy|old|playground)(?:/|$)`)

// platformShell matches the folders that Flutter and React Native generate for an application, whose own folder is the first group.
var platformShell = regexp.MustCompile(`^(|.*?/)(?:android|ios|macos|linux|windows)(?:/|$)`)

func isPlatformShell(root folder, dir string) bool {
	match := platformShell.FindStringSubmatch(dir)
	return match != nil && root.has(match[1]+"pubspec.yaml", match[1]+"package.json")
}

// part is one stack in one folder. Its commands are to be run in that folder.
type part struct {
	Project
	stack   *stack
	folder  folder
	sources []string
}

// partsOf returns the project's parts, the main one first.
func partsOf(root folder) []part {
	var parts []part
	var passedOver []string
	for i := range stacks {
		s := &stacks[i]
		var own []folder
		for _, dir := range s.homes(root) {
			switch {
			case slices.ContainsFunc(own, func(outer folder) bool { return s.covers(outer, dir) }):
			case isPlatformShell(root, dir):
			case sideline.MatchString(dir):
				passedOver = append(passedOver, dir)
			default:
				f := root.sub(dir)
				own, parts = append(own, f), append(parts, part{s.describe(f), s, f, f.sources(s.extensions...)})
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(len(b.sources)-len(a.sources), len(b.TestCommand)-len(a.TestCommand))
	})
	parts = significant(parts)
	for _, p := range parts[min(len(parts), maxParts):] {
		passedOver = append(passedOver, p.folder.dir)
	}
	if len(passedOver) > 0 {
		root.note("The projects in these folders are left out: %s.", text.Head(strings.Join(slices.Compact(slices.Sorted(slices.Values(passedOver))), ", "), 200))
	}
	return parts[:min(len(parts), maxParts)]
}

// significant drops the parts that are only another part's tooling, as a package.json for a site's assets is.
func significant(parts []part) []part {
	var kept []part
	for i, p := range parts {
		const fewSources = 5
		checked := p.TestCommand != "" || p.QualityCheck != ""
		if i == 0 || checked && (len(p.sources) > 0 || p.folder.dir == ".") || len(p.sources) >= fewSources {
			kept = append(kept, p)
		}
	}
	return kept
}

// homes returns the folders that have one of the stack's manifests, from the top down.
func (s *stack) homes(root folder) (dirs []string) {
	for _, file := range root.files {
		dir := filepath.Dir(file)
		isManifest := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, filepath.Base(file)) }
		if strings.Count(file, "/") <= maxDepth && slices.ContainsFunc(s.manifests, isManifest) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// covers reports whether the commands of the project in outer deal with the one in dir too.
func (s *stack) covers(outer folder, dir string) bool {
	inner, err := filepath.Rel(outer.dir, dir)
	return err == nil && filepath.IsLocal(inner) && (s.contains == nil || s.contains(outer, inner))
}

// purpose is what a command is wanted for.
type purpose struct {
	// targets are the names that projects give to such an entry point, the likeliest first.
	targets []string
	// more are targets that add to the first.
	more []string
	// of returns a part's own command, and lacking says that a part has none, or is "".
	of      func(part) string
	lacking string
}

var (
	tests = purpose{
		targets: []string{"test", "tests", "test-unit", "test:unit", "unit-test", "test-all", "check"},
		of:      func(p part) string { return p.TestCommand }, lacking: "no tests were found for the %s code.",
	}
	checks = purpose{
		targets: []string{"lint", "lint-check", "lint:check", "vet", "clippy"}, more: []string{"typecheck", "type-check"},
		of: func(p part) string { return p.QualityCheck },
	}
)

// command returns the project's own entry point for the purpose, with the commands of the parts that it leaves out.
func (u purpose) command(root folder, parts []part) string {
	entry, recipe := u.entryPoint(root, parts)
	commands := []string{entry}
	if entry == "" { // A script of the root's package may do what a Makefile would.
		recipe = rootScripts(root, u.targets[0])
	}
	for _, p := range parts {
		byScript := p.folder.dir != "." && strings.Contains(recipe, p.folder.dir)
		if byScript || entry != "" && p.doneBy(recipe, parts) {
			continue
		}
		own := ""
		if p.folder.dir != "." {
			own, _ = u.entryPoint(p.folder, []part{p})
		}
		own = p.folder.within(cmp.Or(own, u.of(p)))
		if own == "" && u.lacking != "" && len(parts) > 1 {
			p.folder.note(u.lacking, p.Language)
		}
		if !slices.Contains(commands, own) {
			commands = append(commands, own)
		}
	}
	return all(commands...)
}

// doneBy reports whether a recipe of the root deals with the part. One that names no stack's tools is taken to deal with all.
func (p part) doneBy(recipe string, parts []part) bool {
	uses := func(p part) bool { return mentioned(recipe, strings.Fields(p.stack.tools)...) != "" }
	if !slices.ContainsFunc(parts, uses) {
		return true
	}
	alone := !slices.ContainsFunc(parts, func(other part) bool { return other.stack == p.stack && other.folder.dir != p.folder.dir })
	return uses(p) && (alone || p.folder.dir == ".")
}

// entryPoint returns the command for a folder's own target, and all that the target runs, or "" if it has no fit one.
func (u purpose) entryPoint(f folder, parts []part) (command, recipe string) {
	for _, r := range runnersIn(f) {
		fit := func(target string) bool {
			_, defined := r.recipes[target]
			if !defined || target == "check" && slices.ContainsFunc(parts, func(p part) bool { return p.TestCommand != "" }) {
				return false
			}
			return f.accepts(r.program+" "+target, r.expand(target), func(linter string) bool { return f.provides(linter, r.source) })
		}
		main := first(u.targets, fit)
		if main == "" {
			continue
		}
		recipe, command = r.expand(main), r.program+" "+main
		if extra := first(u.more, fit); extra != "" && !strings.Contains(recipe, r.expand(extra)) {
			recipe, command = recipe+r.expand(extra), all(command, r.program+" "+extra)
		}
		return inEnvironment(command, recipe, f, parts), recipe
	}
	return "", ""
}

// installCommand installs each part's dependencies. A target named "install" would install the project itself.
func installCommand(root folder, parts []part) string {
	var commands []string
	for _, p := range parts {
		commands = append(commands, p.folder.within(p.InstallCommand))
	}
	for _, r := range runnersIn(root) {
		if _, defined := r.recipes["deps"]; defined && all(commands...) == "" {
			return r.program + " deps"
		}
	}
	return all(commands...)
}
