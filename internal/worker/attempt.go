package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/evidence"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/prompt"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
	"github.com/ralphfactory/ralph-factory/internal/secret"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// attempt is one job under way.
type attempt struct {
	*Runner
	job      *protocol.Job
	owner    proc.Owner
	peers    proc.Peers
	root     string
	scratch  string
	produces []evidence.Path
	log      *jobLog
	watch    Watch

	// Set by prepare.
	env         environment
	masker      secret.Masker
	diagnostics string
}

// newAttempt touches nothing. The name is unique within the job's pipeline.
func (r *Runner) newAttempt(job *protocol.Job, name string) *attempt {
	owner := r.owner(job.ID.Pipeline, name)
	return &attempt{
		Runner:   r,
		job:      job,
		owner:    owner,
		root:     r.Store.DecodeRoot(job.Root),
		scratch:  scratchDir(owner),
		produces: evidence.Paths(job.Step.Produces, job.Values),
		log:      &jobLog{path: r.Store.Log(job.ID.Pipeline, job.ID.Number, job.ID.Step)},
	}
}

// within calls do with the attempt's files and environment in place and its
// timeout running, and clears up after it.
func (a *attempt) within(ctx context.Context, do func(context.Context) *escalation.Failure) *escalation.Failure {
	limit := a.job.Step.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, halt{escalation.Timeout, "timed out after " + limit.String()})
	defer cancel()

	// A folder that is already there is never used: anyone may have made it.
	err := os.Mkdir(a.scratch, 0o700)
	if errors.Is(err, fs.ErrExist) {
		a.removeScratch(a.scratch)
		err = os.Mkdir(a.scratch, 0o700)
	}
	if err != nil {
		return setupFailure(err)
	}
	defer a.removeScratch(a.scratch)
	defer func() {
		if err := a.log.close(); err != nil {
			a.Logger.Warn().Err(err).Str("step", a.job.ID.Step).Msg("the attempt's log is incomplete")
		}
	}()
	if err := a.prepare(); err != nil {
		return setupFailure(err)
	}
	failure := do(ctx)
	if failure != nil {
		failure.Artifacts = evidence.Artifacts(a.root, a.produces)
	}
	return failure
}

func (a *attempt) prepare() (err error) {
	if info, err := os.Stat(a.root); err != nil || !info.IsDir() {
		return fmt.Errorf("the project's folder %s is gone", a.root)
	}
	if a.env, err = a.environment(); err != nil {
		return err
	}
	a.masker = secret.New(append(a.env.list(), a.Env...), a.job.Secrets)
	past := prompt.Past{Unmet: a.job.Feedback, Notes: a.job.Notes}
	for _, s := range a.job.History {
		setback := prompt.Setback{Attempt: s.Attempt, Failure: s.Failure}
		if log := a.Store.Log(a.job.ID.Pipeline, s.Job, a.job.ID.Step); isFile(log) {
			setback.Log = log
		}
		past.Setbacks = append(past.Setbacks, setback)
	}
	if a.diagnostics = prompt.Diagnostics(past); a.diagnostics != "" {
		return a.provide("RALPH_DIAGNOSTICS_FILE", "diagnostics.md", a.diagnostics)
	}
	return nil
}

// provide writes a file for the step's processes, and names it in a variable.
func (a *attempt) provide(variable, name, content string) error {
	a.env[variable] = filepath.Join(a.scratch, name)
	return os.WriteFile(a.env[variable], []byte(content), 0o600)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// when runs the step's test, and returns why the step is skipped if it is.
func (a *attempt) when(ctx context.Context) (skip string, _ *escalation.Failure) {
	exit, printed, failure := a.shell(ctx, "when", a.job.Step.When)
	if failure != nil || exit.Code == 0 {
		return "", failure
	}
	return escalation.Analyze(escalation.Error, "when: "+exit.String(), printed).Error, nil
}

// shell runs one of the step's checks. It fails only if the check came to no end of its own.
func (a *attempt) shell(ctx context.Context, kind, script string) (proc.Exit, io.Reader, *escalation.Failure) {
	a.log.write(fmt.Appendf(nil, "--- %s: %s\n", kind, brief(script)))
	from := a.log.size()
	exit, err := a.execute(ctx, proc.Command{Script: script})
	printed := a.log.since(from)
	switch {
	case err != nil:
		return exit, nil, setupFailure(err)
	case exit.Stopped:
		h := haltOf(ctx)
		if h.failure == escalation.Budget {
			return exit, nil, interrupted(h).Failure
		}
		return exit, nil, new(escalation.Analyze(h.failure, fmt.Sprintf("%s, in %s `%s`", h.why, kind, brief(script)), printed))
	default:
		return exit, printed, nil
	}
}

func brief(script string) string { return text.Head(text.Line(script), 120) }

func setupFailure(err error) *escalation.Failure {
	return new(escalation.Analyze(escalation.Setup, err.Error(), nil))
}
