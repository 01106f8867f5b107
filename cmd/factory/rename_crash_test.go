package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A rename is where a write takes effect, and the moment before one is too short for a random kill to find.
func TestKilledBeforeEachRename(t *testing.T) {
	t.Parallel()
	strace := linuxTool(t, "strace") + " -f -qq -e signal=none -e trace=/^rename"
	for name, c := range map[string]struct{ setup, victim, then string }{
		"first run": {
			"", "run w.yaml --tasks tasks.md",
			`$F resume; $F run w.yaml --tasks tasks.md; $F status | grep completed; grep '\[x]' tasks.md; [ -z "$(find . -name '.tasks*')" ]`,
		},
		"repair": {
			`$F run w.yaml; $F run w.yaml; printf X | dd of="$(find . -name 1.blk)" bs=1 seek=100 conv=notrunc`, "repair",
			`$F repair; $F status | grep completed`,
		},
		"init": {
			"", "init",
			`$F init; [ -s .ralph/config.yaml ]; [ -s docs/prompts/rules.md ]; [ -z "$(find . -name '*draft')" ]`,
		},
		"import": {
			`$F run w.yaml; $F export backup; rm -r .ralph/state`, "import backup",
			`$F status | grep completed || $F import backup; $F status | grep completed`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			prepare := func(t *testing.T) *project {
				t.Helper()
				p := newProject(t, map[string]string{"w.yaml": "steps: {id: a, run: 'true'}", "tasks.md": "- [ ] one\n"}).with("F=" + factoryPath())
				p.shell(c.setup)
				return p
			}
			dry := prepare(t)
			dry.shell(strace + " -o trace $F " + c.victim)
			for _, target := range renameTargets(t, dry) {
				t.Run(target, func(t *testing.T) {
					t.Parallel()
					p := prepare(t)
					p.with("TARGET=" + p.path(target)).shell(strace + ` -P "$TARGET" -e inject=/^rename:signal=KILL $F ` + c.victim + " && exit 1; " + c.then)
				})
			}
		})
	}
}

// renameTargets returns the new names in the project's file trace, but for those with a random part.
func renameTargets(t *testing.T, p *project) (targets []string) {
	t.Helper()
	renamed, random := regexp.MustCompile(`", AT_FDCWD, "([^"]+)"`), regexp.MustCompile(`damaged-|/obs/`)
	for _, m := range renamed.FindAllStringSubmatch(p.read("trace"), -1) {
		if target := strings.TrimPrefix(m[1], p.path(".")+"/"); !random.MatchString(target) && !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		t.Fatal("nothing was renamed:\n", p.read("trace"))
	}
	return targets
}

func TestGCFinishesARemovalThatWasCutShort(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "{workspace: worktree, land: merge, steps: {id: a, run: touch made}}"})
	p.with("F="+factoryPath(), "STRACE="+linuxTool(t, "strace")).shell(`
		git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first
		$F run w.yaml
		tree=$(echo ~/.local/state/ralph/*/worktrees/*)
		$STRACE -f -qq -P "$tree" -e inject=unlinkat:signal=KILL $F gc --older-than 0s && exit 1
		[ -d "$tree" ]
		$F gc --older-than 0s
		[ ! -d "$tree" ]`)
}
