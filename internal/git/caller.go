package git

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/proc"
)

const (
	// Limit bounds a command whose context has no deadline.
	Limit = 30 * time.Minute
	// Grace is how long git may go on, in a context from [Linger], after the request to stop.
	Grace = 5 * time.Second
)

var errTooLong = errors.New("it did not end within " + Limit.String())

// Caller is whose processes git's are. The fields are as in [proc.Command].
type Caller struct {
	Owner proc.Owner
	Peers *proc.Peers
	Hurry <-chan struct{}
	// NoHooks is as in [Git], for every command.
	NoHooks bool
}

type callerKey struct{}

// For returns a context in which git runs as one of a job's processes, so that it
// is ended with the job's other orphans if the factory is killed.
func For(ctx context.Context, by Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, by)
}

// CallerOf returns the caller that [For] has set, or else one that no other command has.
func CallerOf(ctx context.Context) Caller {
	if by, ok := ctx.Value(callerKey{}).(Caller); ok {
		return by
	}
	return Caller{Owner: proc.NewOwner(rand.Text())}
}

// Linger returns a context for work that should be finished even after a request
// to stop. It ends [Grace] after ctx does, or sooner if the caller is hurried.
func Linger(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, end := context.WithCancelCause(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(Grace):
		case <-CallerOf(ctx).Hurry:
		case <-lingering.Done():
		}
		end(context.Cause(ctx))
	})
	return lingering, func() {
		forget()
		end(nil)
	}
}
