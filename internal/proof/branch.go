package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/proof/scratch"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// MaxOutput bounds [Outcome.Output].
const MaxOutput = 256 << 10

// ErrNoBase is matched by the error for a branch that cannot be compared with its base.
var ErrNoBase = errors.New("there is nothing to compare")

// Branch is the work in a checkout, outside any pipeline: its files, against the commit at which it left Base.
type Branch struct {
	// Dir is the project's root, and Env the environment of git and of the checks.
	Dir string
	Env []string
	// Base names a commit.
	Base string
	// Checks and Setup are shell scripts. Setup runs once, in the scratch copy.
	Checks, Setup []string
	Globs         []string
	// Mask, if set, hides secrets in what the checks print.
	Mask func(string) string
	// Progress, if set, is told of each run of the checks.
	Progress func(what string)
}

// Judge returns the branch's proof. It changes no file, ref or index of the checkout.
func (b Branch) Judge(ctx context.Context) (_ beads.Proof, err error) {
	place, err := git.Git{Dir: b.Dir, Env: b.Env}.Output(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return beads.Proof{}, fmt.Errorf("%w: %s is not in a git repository", ErrNoBase, b.Dir)
	}
	top, prefix, _ := strings.Cut(place, "\n")
	s := Subject{Git: git.Git{Dir: top, Env: b.Env}, Prefix: prefix, Checks: b.Checks, Globs: b.Globs, FreshIsBench: true}
	if s.Before, err = forkPoint(ctx, s.Git, b.Base); err != nil {
		return beads.Proof{}, err
	}
	if s.After, err = snapshot(ctx, s.Git); err != nil {
		return beads.Proof{}, err
	}
	if s.Ignored, err = scratch.LeftOut(ctx, s.Git); err != nil {
		return beads.Proof{}, err
	}
	bench := &localBench{Branch: b, copy: scratch.Copy{Git: s.Git, Prefix: prefix}, owner: proc.NewOwner(uuid.NewString())}
	defer func() { err = errors.Join(err, bench.copy.Close()) }()
	s.Bench = bench.run
	return Judge(ctx, s)
}

func forkPoint(ctx context.Context, g git.Git, base string) (string, error) {
	commit, err := g.Lookup(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", base+"^{commit}")
	if err != nil || commit == "" {
		return "", cmp.Or(err, fmt.Errorf("%w: git knows no commit %q; in a shallow clone, fetch it first", ErrNoBase, base))
	}
	fork, err := g.Lookup(ctx, "merge-base", commit, "HEAD")
	if err != nil || fork == "" {
		return "", cmp.Or(err, fmt.Errorf("%w: HEAD and %s have no commit in common; in a shallow clone, fetch more history", ErrNoBase, base))
	}
	return fork, nil
}

// snapshot returns the tree of a checkout's files, committed or not, less what git ignores and less installed dependencies.
func snapshot(ctx context.Context, g git.Git) (string, error) {
	changed, err := g.Paths(ctx, "diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty", "HEAD", "--")
	if err != nil {
		return "", err
	}
	untracked, err := g.Paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	changed = append(changed, slices.DeleteFunc(untracked, func(file string) bool { return scratch.IsInstalled(g.Dir, file) })...)
	if len(changed) == 0 {
		return "HEAD", nil
	}
	return writeTree(ctx, g, "HEAD", changed, "--add", "--remove", "--replace", "-z", "--stdin")
}

// localBench runs a branch's checks in one scratch copy.
type localBench struct {
	Branch
	copy  scratch.Copy
	owner proc.Owner
}

func (b *localBench) run(ctx context.Context, what, tree string) (Outcome, error) {
	if b.Progress != nil {
		b.Progress(what)
	}
	made, err := b.copy.Switch(ctx, tree)
	if err != nil {
		return Outcome{}, err
	}
	if made && len(b.Setup) > 0 {
		o, err := b.pass(ctx, b.Setup)
		if err != nil || !o.Passed {
			return o, cmp.Or(err, errors.New("the setup failed: "+o.Error))
		}
		if err := b.copy.KeepIgnored(ctx); err != nil {
			return Outcome{}, err
		}
	}
	return b.pass(ctx, b.Checks)
}

// pass runs scripts in turn, until one fails.
func (b *localBench) pass(ctx context.Context, scripts []string) (Outcome, error) {
	own := map[string]string{}
	env := slices.DeleteFunc(slices.Clone(b.Env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		own[name] = value
		return slices.Contains(git.Locators, name)
	})
	env = slices.Concat(env, b.copy.Env(func(name string) string { return own[name] }), []string{"PWD=" + b.copy.Dir()})
	for _, script := range scripts {
		printed := &text.Tail{Limit: MaxOutput}
		exit, err := proc.Run(ctx, proc.Command{Owner: b.owner, Script: "exec 2>&1; " + script, Dir: b.copy.Dir(), Env: env, Stdout: printed, Stderr: io.Discard})
		if err != nil {
			return Outcome{}, err
		}
		if exit.Code != 0 || exit.Stopped {
			output := strings.ReplaceAll(printed.String(), b.copy.Dir()+"/", "./")
			if b.Mask != nil {
				output = b.Mask(output)
			}
			failure := escalation.Analyze(escalation.Error, fmt.Sprintf("`%s`: %v", text.Line(script), exit), strings.NewReader(output))
			return Outcome{Error: failure.Error, Fingerprint: failure.Fingerprint, Output: output}, nil
		}
	}
	return Outcome{Passed: true}, nil
}
