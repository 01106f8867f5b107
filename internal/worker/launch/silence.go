package launch

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// silence is a writer that ends a context when nothing is written for too long.
type silence struct {
	limit     time.Duration
	timer     *time.Timer // nil if there is no limit
	suspended atomic.Bool
	// cancel ends that context for any other cause too.
	cancel context.CancelCauseFunc
}

func watchSilence(ctx context.Context, limit time.Duration) (context.Context, *silence) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &silence{limit: limit, cancel: cancel}
	if limit > 0 {
		s.timer = time.AfterFunc(limit, func() {
			if !s.suspended.Load() {
				cancel(Halt{escalation.Timeout, "idle: no output for " + limit.String()})
			}
		})
	}
	return ctx, s
}

func (s *silence) Write(p []byte) (int, error) {
	s.reset()
	return len(p), nil
}

func (s *silence) reset() {
	if s.timer != nil {
		s.timer.Reset(s.limit)
	}
}

// suspend allows silence until resume is called.
func (s *silence) suspend() (resume func()) {
	s.suspended.Store(true)
	return func() {
		s.reset()
		s.suspended.Store(false)
	}
}

func (s *silence) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
	s.cancel(nil)
}
