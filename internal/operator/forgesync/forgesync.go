// Package forgesync keeps the journal and a forge in step. It tells the Router what has happened to
// pull requests, and tells issues where their work stands.
//
// It decides nothing, and what it remembers only spares requests. So any number of processes may do it at once, and be killed at any point.
package forgesync

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Syncer is safe for concurrent use. Its methods log what goes wrong, and the next call tries again.
type Syncer struct {
	Site *site.Site
	Open forge.Opener

	mu sync.Mutex
	// outages counts those in a row, and the forge is left alone until resume.
	outages int
	resume  time.Time
	// logged holds the last error of each thing that is going wrong.
	logged map[string]string
}

// attempt does something for a pipeline, unless the forge is to be left alone. What says what fails if that does.
func (s *Syncer) attempt(ctx context.Context, pipeline, what string, do func() error) {
	s.mu.Lock()
	resting := time.Now().Before(s.resume)
	s.mu.Unlock()
	if resting || ctx.Err() != nil {
		return
	}
	err := do()
	s.mu.Lock()
	defer s.mu.Unlock()
	if outage, passing := errors.AsType[*forge.Outage](err); passing {
		s.outages, s.resume = s.outages+1, time.Now().Add(outage.Wait(s.outages))
	} else {
		s.outages = 0
	}
	key := pipeline + what
	if err == nil || ctx.Err() != nil {
		delete(s.logged, key)
		return
	}
	if s.logged == nil {
		s.logged = map[string]string{}
	}
	if said := text.Line(err.Error()); s.logged[key] != said {
		s.logged[key] = said
		s.Site.Logger.Warn().Str("pipeline", pipeline).Msg(what + ", for now: " + said)
	}
}
