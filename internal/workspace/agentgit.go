package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// These are in git's folder for a tree.
const (
	// agentFolder is the agent's repository.
	agentFolder = "ralph-agent"
	// loanFile holds the [loan] of that repository.
	loanFile = "ralph-loan"
)

// AgentGit is a repository that stands in for the real one while an agent works in a tree.
// It borrows the user's objects, and has copies of the refs and a configuration of its own, so
// no git command in the tree changes anything of the user's. It lasts for all attempts of one step.
type AgentGit struct{ tree *Tree }

// loan is what the factory knows of an agent's repository.
type loan struct {
	// Step tells the step that it was made for from others, and Base is the tree's HEAD then.
	Step int
	Base string
	// Tips are the commits that its refs began at.
	Tips []string
	// Made is when it was made, by the clock that dates files.
	Made time.Time
	// Out is set while the tree's .git may lead there.
	Out bool
}

func (a AgentGit) path(name string) string { return filepath.Join(a.tree.admin(agentFolder), name) }

// git returns git in the tree, on the agent's repository.
func (a AgentGit) git() git.Git {
	g := a.tree.git
	g.Folder, g.NoHooks = a.path(""), true
	return g
}

// loan returns the zero loan if there is no repository.
func (a AgentGit) loan() (l loan) {
	readJSON(a.tree.admin(loanFile), &l)
	return l
}

// Lent reports whether the tree leads to the agent's repository.
func (a AgentGit) Lent() bool { return a.loan().Out }

// indexAt returns the agent's index if its repository began at that commit, and else "".
func (a AgentGit) indexAt(head string) string {
	if a.loan().Base != head {
		return ""
	}
	return a.path("index")
}

// Lend points the tree at the repository of a step's agent, which it makes if need be. It returns
// the variables that the agent's processes need. Getenv reads what they would have otherwise.
func (a AgentGit) Lend(ctx context.Context, step int, getenv func(string) string) (map[string]string, error) {
	variables, err := a.LendToChecks(ctx, step, getenv)
	if err == nil && !a.tree.Merges.UnderWay() { // From here on the agent's index says what is staged.
		a.adoptAdded(ctx)
		err = a.tree.Files.index().unstage(ctx)
	}
	return variables, err
}

// adoptAdded gives the agent's index the files that the operator has added to git's between two attempts, which git may ignore.
func (a AgentGit) adoptAdded(ctx context.Context) {
	t := a.tree
	if isCopy(a.path("index"), t.indexFile()) {
		return
	}
	// An index that cannot be read or written holds no wish.
	if added, _ := t.git.Paths(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=A", "HEAD"); len(added) > 0 {
		_ = a.git().With(added).Run(ctx, "update-index", "--add", "--remove", "-z", "--stdin")
	}
}

// LendToChecks is [AgentGit.Lend] for commands that only judge the files. What the operator has staged stays so.
func (a AgentGit) LendToChecks(ctx context.Context, step int, getenv func(string) string) (map[string]string, error) {
	t := a.tree
	head, err := t.Head(ctx)
	if err != nil {
		return nil, err
	}
	l := a.loan()
	if l.Step != step || l.Base != head || !a.usable(ctx) {
		if err := a.Retire(ctx); err != nil {
			return nil, err
		}
		l = loan{Step: step, Base: head}
		l.Tips, err = a.furnish(ctx, head)
		if err != nil {
			return nil, fmt.Errorf("make the agent's repository: %w", err)
		}
		l.Made = changeTime(a.path("HEAD"))
	}
	l.Out = true
	if err := errors.Join(a.removeStaleLocks(), a.configureGlobally(ctx, getenv), writeJSON(t.admin(loanFile), l)); err != nil {
		return nil, err
	}
	// Without its .git, the tree must not pass for part of a repository above it.
	ceilings := strings.TrimSuffix(filepath.Dir(t.git.Dir)+":"+getenv("GIT_CEILING_DIRECTORIES"), ":")
	return map[string]string{"GIT_CONFIG_GLOBAL": a.path(globalConfig), "GIT_CEILING_DIRECTORIES": ceilings}, t.link(a.path(""))
}

// madeSafe puts the factory's configuration back, so that nothing of the agent's is
// run by the factory's git. It reports whether there is a repository, and that has worked.
func (a AgentGit) madeSafe() bool {
	l := a.loan()
	return l.Base != "" && (!a.tree.confined() || a.disarm() == nil) && a.configure(l.Base) == nil
}

// usable is madeSafe for a repository that git can still read.
func (a AgentGit) usable(ctx context.Context) bool {
	return a.madeSafe() && a.git().Run(ctx, "rev-parse", "--git-dir") == nil
}

// Reclaim points the tree at the real repository again, if it is lent. What only the agent's
// repository holds, in its stash or on other branches, is kept on the refs or in the folder that are returned.
func (a AgentGit) Reclaim(ctx context.Context) (kept []string, err error) {
	t, l := a.tree, a.loan()
	if !l.Out {
		return nil, nil
	}
	if exists(t.git.Dir) {
		if err := t.link(t.admin("")); err != nil {
			return nil, err
		}
	}
	usable := true
	if a.hasObjects() { // Without any, it holds nothing that the real one lacks.
		if usable = a.usable(ctx); usable {
			kept, err = a.keepLeftovers(ctx, l)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !usable || err != nil:
		return a.moveAside()
	}
	l.Out = false
	return kept, writeJSON(t.admin(loanFile), l)
}

// moveAside keeps a repository that git cannot read as it is, unless it has no objects. It returns the folder.
func (a AgentGit) moveAside() (kept []string, _ error) {
	if exists(a.path("objects/pack")) {
		aside, err := os.MkdirTemp(a.tree.repo.common, "ralph-lost-"+a.tree.Name+"-")
		if err == nil {
			err = os.Rename(a.path(""), filepath.Join(aside, agentFolder))
		}
		if err != nil {
			return nil, err
		}
		kept = []string{aside}
	}
	return kept, os.Remove(a.tree.admin(loanFile))
}

// Retire reclaims the tree, and deletes the agent's repository.
func (a AgentGit) Retire(ctx context.Context) error {
	if _, err := a.Reclaim(ctx); err != nil {
		return err
	}
	if exists(a.path("index")) { // Its wishes go with it.
		a.tree.Files.forget()
	}
	if err := os.RemoveAll(a.tree.admin(loanFile)); err != nil {
		return err
	}
	return removeAll(a.path(""))
}

// leftDetached matches the entry of HEAD's reflog for a checkout away from a commit that is on no branch.
var leftDetached = regexp.MustCompile(`(?m)^checkout: moving from ([0-9a-f]{40,}) to `)

// keepLeftovers brings the agent's stashes, and the commits that its HEAD has left behind, into the real repository.
func (a AgentGit) keepLeftovers(ctx context.Context, l loan) (kept []string, _ error) {
	g := a.git()
	moves, err := g.Output(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	for _, left := range leftDetached.FindAllStringSubmatch(moves, -1) {
		g.Stdin += left[1] + "\n"
	}
	g.Stdin += "^" + strings.Join(l.Tips, "\n^") + "\n"
	listed, err := g.Output(ctx, "rev-list", "--ignore-missing", "--parents", "--branches", "--tags", "--stdin", "--not", "HEAD")
	if err != nil {
		return nil, err
	}
	commits := tipsOf(listed)
	if stash, _ := a.git().Commit(ctx, "refs/stash"); stash != "" { // A stash that cannot be read holds nothing.
		stashes, err := a.git().Output(ctx, "rev-list", "--walk-reflogs", "refs/stash")
		if err != nil {
			return nil, err
		}
		commits = append(commits, strings.Fields(cmp.Or(stashes, stash))...)
	}
	if len(commits) == 0 {
		return nil, nil
	}
	if err := a.export(ctx, l, commits...); err != nil {
		return nil, err
	}
	pipeline, _, _ := strings.Cut(a.tree.Name, "-")
	for _, commit := range commits {
		ref, err := a.tree.repo.Keep(ctx, fmt.Sprintf("%s/left/%.12s", pipeline, commit), commit)
		if err != nil {
			return nil, err
		}
		kept = append(kept, ref)
	}
	return kept, nil
}

// tipsOf returns the commits in the output of rev-list --parents that are no other's parent.
func tipsOf(listed string) (tips []string) {
	parents := map[string]bool{}
	for line := range strings.Lines(listed) {
		for _, parent := range strings.Fields(line)[1:] {
			parents[parent] = true
		}
	}
	for line := range strings.Lines(listed) {
		if commit := strings.Fields(line)[0]; !parents[commit] {
			tips = append(tips, commit)
		}
	}
	return tips
}

// export copies commits, and their files in LFS, from the agent's repository into the real one.
func (a AgentGit) export(ctx context.Context, l loan, commits ...string) error {
	g, common := a.git(), a.tree.repo.common
	g.Stdin = strings.Join(commits, "\n") + "\n^" + l.Base + "\n"
	if err := g.Run(ctx, "pack-objects", "--quiet", "--revs", "--local", "--non-empty", filepath.Join(common, packPrefix)); err != nil {
		return err
	}
	return copyFolder(a.path(lfsObjects), filepath.Join(common, lfsObjects))
}
