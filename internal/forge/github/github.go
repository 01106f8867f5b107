// Package github is GitHub as a [forge.Forge], reached through the gh command and its login.
//
// No text reaches gh as part of a script: bodies and queries go to its standard input, and the rest are arguments.
package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
)

// client runs gh in one project. It is safe for concurrent use.
type client struct {
	dir    string
	env    []string
	lock   *os.File
	access *accessCache
}

// In returns the way to GitHub from a project's folder, with an environment.
func In(dir string, env []string) forge.Opener {
	access := &accessCache{known: map[string]accessFinding{}}
	return func(opts forge.Options) forge.Forge {
		return &client{dir: dir, env: envref.Overlay(env, opts.Env), lock: opts.Lock, access: access}
	}
}

// callTimeout bounds one run of gh.
const callTimeout = 2 * time.Minute

var errSilent = errors.New("gh has had no answer for " + callTimeout.String())

// plainly keeps gh from asking, colouring or adding to what it prints, whatever the user's settings are.
var plainly = []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=", "GH_DEBUG=0"}

// The exit statuses of a program that the shell cannot find, and of gh without a login.
const (
	exitNotFound = 127
	exitNoLogin  = 4
)

// run returns what gh has printed, even with an error. If host is "", gh chooses one. It runs as git does, among a job's processes.
func (c *client) run(ctx context.Context, host, stdin string, args ...string) (string, error) {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	env := slices.Concat(c.env, plainly)
	if host != "" { // Unlike --hostname, this takes a port.
		env = append(env, "GH_HOST="+host)
	}
	var stdout, stderr bytes.Buffer
	by := git.CallerOf(ctx)
	exit, err := proc.Run(bounded, proc.Command{
		Owner: by.Owner, Peers: by.Peers, Hurry: by.Hurry, Script: `exec gh "$@"`, Args: args,
		Dir: c.dir, Env: env, Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Inherit: c.lock,
	})
	said := text.Head(strings.TrimPrefix(strings.TrimSpace(stderr.String()), "gh: "), 1000)
	switch {
	case err != nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case exit.Stopped:
		err = &forge.Outage{Cause: errSilent}
	case exit.Code == exitNotFound:
		err = fmt.Errorf("%w: gh is not on the PATH; install it, and run gh auth login", forge.ErrAccess)
	case exit.Code == exitNoLogin, exit.Code != 0 && strings.Contains(said, "HTTP 401"):
		err = fmt.Errorf("%w: gh is not logged in; run gh auth login, or set GH_TOKEN", forge.ErrAccess)
	case exit.Code != 0:
		err = forge.AsOutage(fmt.Errorf("gh %s: %v: %s", strings.Join(args[:2], " "), exit, said))
	}
	return stdout.String(), err
}

// Repository implements [forge.Forge]. It is the one that gh itself would choose.
func (c *client) Repository(ctx context.Context) (string, error) { return c.locate(ctx, "") }

// locate returns the address of [HOST/]OWNER/NAME, as GitHub spells it, or for "" of the project's repository.
func (c *client) locate(ctx context.Context, name string) (string, error) {
	name = cmp.Or(name, git.Git{Env: c.env}.Getenv("GH_REPO")) // gh pr heeds it, and gh repo does not.
	args := []string{"repo", "view", "--json", "url", "--jq", ".url"}
	if name != "" {
		args = append(args, "--", name)
	}
	address, err := c.run(ctx, "", "", args...)
	return strings.TrimSpace(address), err
}

// place is a repository, or with a number one of its issues or pull requests.
type place struct {
	host, owner, name string
	number            int
}

var addressPattern = regexp.MustCompile(`^https?://([^/]+)/([^/]+)/([^/]+)(?:/(?:issues|pull)/(\d+))?$`)

func parse(address string) (place, error) {
	m := addressPattern.FindStringSubmatch(address)
	if m == nil {
		return place{}, fmt.Errorf("%q is no address on GitHub", text.Head(address, 200))
	}
	number, _ := strconv.Atoi(m[4]) // A repository has none.
	return place{m[1], m[2], m[3], number}, nil
}

// path returns a path of the REST API within the repository.
func (p place) path(rest string) string { return "repos/" + p.owner + "/" + p.name + "/" + rest }
