package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Remotes are the two repositories of a pull request, as git knows them. They are one unless there is a fork.
type Remotes struct {
	git git.Git
	// Base has the branch that the pull request goes to, and Push is given the pull request's own.
	Base, Push string
	// Owner is the fork's, or "" if there is no fork.
	Owner string
}

// FindRemotes reads git's configuration for a branch that is meant for target, in the repository with that address.
// It pushes where git would push the target: to its pushRemote, else to remote.pushDefault, else to its own remote.
func FindRemotes(ctx context.Context, g git.Git, repository, target string) (Remotes, error) {
	entries, err := g.Paths(ctx, "config", "--list", "-z")
	config := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		config[key] = value
	}
	named := func(key string) string { // A dot stands for this repository itself.
		if config[key] == "." {
			return ""
		}
		return config[key]
	}
	tracked := cmp.Or(named("branch."+target+".remote"), "origin")
	r := Remotes{git: g, Base: tracked, Push: cmp.Or(named("branch."+target+".pushremote"), named("remote.pushdefault"), tracked)}

	address := func(remote string) string { return cmp.Or(config["remote."+remote+".url"], remote) }
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if m := remoteKey.FindStringSubmatch(key); m != nil && same(config[key], repository) && !same(address(r.Base), repository) {
			r.Base = m[1]
		}
	}
	pushed := cmp.Or(config["remote."+r.Push+".pushurl"], address(r.Push))
	if m := ownerAndName.FindStringSubmatch(pushed); m != nil && !same(pushed, address(r.Base)) {
		r.Owner = m[1]
	}
	return r, err
}

var (
	remoteKey    = regexp.MustCompile(`^remote\.(.+)\.url$`)
	ownerAndName = regexp.MustCompile(`([^/:]+)/([^/:]+?)(?:\.git)?/?$`)
)

// same reports whether two addresses, in any of git's forms, end with one owner and name.
func same(a, b string) bool {
	x, y := ownerAndName.FindStringSubmatch(a), ownerAndName.FindStringSubmatch(b)
	return x != nil && y != nil && strings.EqualFold(x[1], y[1]) && strings.EqualFold(x[2], y[2])
}

// FetchBase returns the last commit of a branch of Base, which this repository then has, or "" if there is no such branch.
func (r Remotes) FetchBase(ctx context.Context, branch string) (string, error) {
	return r.fetch(ctx, r.Base, branch)
}

// FetchHead is FetchBase for the repository that is pushed to.
func (r Remotes) FetchHead(ctx context.Context, branch string) (string, error) {
	address, err := r.git.Output(ctx, "remote", "get-url", "--push", "--", r.Push)
	if err != nil { // It is an address already.
		address = r.Push
	}
	return r.fetch(ctx, address, branch)
}

// Squashed fetches the branch that a pull request has been merged into. It returns the commit which that
// has got, if a squash or a rebase has left the pull request's head out of its history, and otherwise "".
func (r Remotes) Squashed(ctx context.Context, base, merged, head string) (string, error) {
	if _, err := r.FetchBase(ctx, base); err != nil || merged == "" {
		return "", err
	}
	if kept, _ := r.git.Contains(ctx, merged, head); kept { // A head that is not here at all is in no history.
		return "", nil
	}
	return merged, nil
}

// fetch moves no ref, so it cannot get in the way of the user's own git, or of another pipeline's.
func (r Remotes) fetch(ctx context.Context, remote, branch string) (string, error) {
	ref := "refs/heads/" + branch
	listed, err := r.git.Output(ctx, "ls-remote", "--", remote, ref)
	if err != nil {
		return "", AsOutage(err)
	}
	for line := range strings.Lines(listed) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name != ref {
			continue
		}
		if has, err := r.git.Commit(ctx, commit); err != nil || has != "" {
			return has, err
		}
		if err := r.git.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=", "--", remote, ref); err != nil {
			return "", AsOutage(err)
		}
		if has, err := r.git.Commit(ctx, commit); err != nil || has != "" {
			return has, err
		}
		return "", &Outage{Cause: fmt.Errorf("the branch %s was rewritten while it was being fetched", branch)}
	}
	return "", nil
}
