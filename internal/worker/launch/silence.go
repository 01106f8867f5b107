package launch

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proc"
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

// heed takes the work of an agent's commands for a sign of life until ctx ends,
// since most agents say nothing while a command runs.
func (s *silence) heed(ctx context.Context, commands *proc.Gauge) {
	// A command computes if it takes a hundredth of a core. A hung one takes less.
	const looks, share = 4, 100
	period := max(s.limit/looks, time.Millisecond)
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if commands.Busy(period / share) {
			s.reset()
		}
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
