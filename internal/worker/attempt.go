package worker

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// attempt is one job under way.
type attempt struct {
	*Runner
	job   *protocol.Job
	owner proc.Owner
	peers proc.Peers
	// project is the project's root, or on a cluster the worker's, and root the same folder in the job's workspace.
	project, root string
	scratch       scratch
	produces      []evidence.Path
	gate          *evidence.Path // nil if the step has none
	log           *jobLog
	watch         Watch

	// Set by prepare.
	env         environment
	masker      secret.Masker
	diagnostics string

	// Set by enter, in a pipeline that has worktrees. into is the tree that tree was made from, if any.
	repo       *workspace.Repo
	tree, into *workspace.Tree
	// start is the commit that the bead began at, or "".
	start string

	// conflicts are the files that the agent is to resolve.
	conflicts []string
	proxy     *qa.Proxy
	// findings are those of a rejection.
	findings string
}

// newAttempt touches nothing. The name is unique within the job's pipeline.
func (r *Runner) newAttempt(job *protocol.Job, name string) *attempt {
	owner, root := r.owner(job.ID.Pipeline, name), r.Store.DecodeRoot(job.Root)
	if r.Remote != nil {
		root = r.Remote.Folder
	}
	a := &attempt{
		Runner:   r,
		job:      job,
		owner:    owner,
		project:  root,
		root:     root,
		scratch:  r.scratchOf(owner),
		produces: evidence.Paths(job.Step.Produces, job.Values),
		log:      &jobLog{path: r.Store.Log(job.ID.Pipeline, job.ID.Number, job.ID.Step), keep: logEnd},
	}
	if gate := job.Step.Gate; gate != nil {
		a.gate = &evidence.Paths([]string{gate.File}, job.Values)[0]
	}
	return a
}

// declared returns the files that the step says it writes.
func (a *attempt) declared() []evidence.Path {
	if a.gate == nil {
		return a.produces
	}
	return append(slices.Clip(a.produces), *a.gate)
}

// within calls do in the attempt's workspace, with its files and environment
// in place and its timeout running, and clears up after it.
func (a *attempt) within(ctx context.Context, do func(context.Context) *escalation.Failure) *escalation.Failure {
	defer func() { a.clear(a.scratch, false) }()
	defer func() { a.warnIf(a.log.close(), "the attempt's log is incomplete") }()
	if err := a.prepare(); err != nil {
		return setupFailure(err)
	}
	// Making a worktree takes none of a step's time.
	if failure := timed(ctx, max(a.job.Step.Timeout, minSetupTimeout), a.enter); failure != nil {
		return failure
	}
	limit := a.job.Step.Timeout
	if a.job.Mode == beads.Commit || a.job.Mode == beads.Shelve {
		limit = max(limit, minSetupTimeout)
	}
	failure := timed(ctx, limit, do)
	if failure != nil {
		failure.Artifacts = evidence.Artifacts(a.root, a.declared())
	}
	return failure
}

// minSetupTimeout is what setup commands and commit hooks get, however short the step's timeout.
const minSetupTimeout = 30 * time.Minute

func timed(ctx context.Context, limit time.Duration, do func(context.Context) *escalation.Failure) *escalation.Failure {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, halt{escalation.Timeout, "timed out after " + limit.String()})
	defer cancel()
	return do(ctx)
}

func (a *attempt) prepare() (err error) {
	if info, err := os.Stat(a.root); err != nil || !info.IsDir() {
		return fmt.Errorf("the project's folder %s is gone", a.root)
	}
	if a.env, err = a.environment(); err != nil {
		return err
	}
	if a.env[resultVariable], err = a.scratch.resultFile(a.job.Agent != nil); err != nil {
		return err
	}
	a.masker = secret.New(append(a.env.list(), a.Env...), a.job.Secrets)
	if a.diagnostics = a.past(); a.diagnostics != "" {
		return a.provide("RALPH_DIAGNOSTICS_FILE", "diagnostics.md", a.diagnostics)
	}
	return nil
}

// past returns the diagnostics.
func (a *attempt) past() string {
	past := prompt.Past{Findings: a.job.Findings, Unmet: a.job.Feedback, Notes: a.job.Notes}
	for _, s := range a.job.History {
		setback := prompt.Setback{Attempt: s.Attempt, Failure: s.Failure}
		if log := a.Store.Log(a.job.ID.Pipeline, s.Job, a.job.ID.Step); isFile(log) {
			setback.Log = log
		}
		past.Setbacks = append(past.Setbacks, setback)
	}
	return prompt.Diagnostics(past)
}

// provide writes a file for the step's processes, and names it in a variable.
func (a *attempt) provide(variable, name, content string) (err error) {
	a.env[variable], err = a.scratch.write(name, content)
	return err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func setupFailure(err error) *escalation.Failure {
	return new(escalation.Analyze(escalation.Setup, err.Error(), nil))
}
