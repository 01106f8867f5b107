package launch

import (
	"context"
	"errors"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// MaxQuote bounds a text that is quoted in an error.
const MaxQuote = 1000

// Quote lists items for an error, within [MaxQuote].
func Quote(items []string) string { return text.Head(text.List(items), MaxQuote) }

// Halt is why a job's context ended, and the type of failure that this amounts to.
type Halt struct {
	Type escalation.Type
	Why  string
}

func (h Halt) Error() string { return h.Why }

// Failure returns the failure of a job that was halted.
func (h Halt) Failure() *escalation.Failure { return new(escalation.Analyze(h.Type, h.Why, nil)) }

// The halts that are no fault of the job.
var (
	ErrStopped   = Halt{escalation.Interrupted, "the factory was stopped during the attempt"}
	ErrCancelled = Halt{escalation.Interrupted, "the attempt was cancelled"}
)

// haltOf returns why ctx ended.
func haltOf(ctx context.Context) Halt {
	if h, ok := errors.AsType[Halt](context.Cause(ctx)); ok {
		return h
	}
	return ErrStopped
}

// WithTimeout returns a context that halts the job after a time.
func WithTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, Halt{escalation.Timeout, "timed out after " + limit.String()})
}

// SetupFailure is the failure of a job that could not be started.
func SetupFailure(err error) *escalation.Failure {
	return new(escalation.Analyze(escalation.Setup, err.Error(), nil))
}

// FailAs turns an error into a failure of that type, with secrets masked. It returns nil for nil.
func (s *Shell) FailAs(t escalation.Type, err error) *escalation.Failure {
	if err == nil {
		return nil
	}
	return new(escalation.Analyze(t, s.Masker.String(err.Error()), nil))
}

// Fail turns an error in the factory's own work into a failure, and returns nil
// for nil. An error that follows from the job's being halted counts as that halt.
func (s *Shell) Fail(ctx context.Context, err error) *escalation.Failure {
	if err != nil && ctx.Err() != nil {
		return haltOf(ctx).Failure()
	}
	return s.FailAs(escalation.Error, err)
}

// WarnIf reports an error that does not fail the job.
func (s *Shell) WarnIf(err error, message string) {
	if err != nil {
		s.Host.Logger.Warn().Err(err).Str("step", s.Job.ID.Step).Msg(message)
	}
}
