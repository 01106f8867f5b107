package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// LogFilter picks the attempts of one pipeline. Its fields are those of the Go API's LogFilter.
type LogFilter struct {
	Pipeline string
	Step     string
	Attempt  int
	Follow   bool
}

// Logs writes what attempts printed, as they printed it, oldest first. Unless
// the filter can only mean one attempt, a heading stands before each.
func Logs(ctx context.Context, s *site.Site, w io.Writer, filter LogFilter) error {
	return readLogs(ctx, s, filter, func(piece logPiece) error {
		if piece.heading != "" {
			if _, err := fmt.Fprintln(w, piece.heading); err != nil {
				return err
			}
		}
		_, err := io.Copy(w, piece.content)
		return err
	})
}

// logPiece is what is new in one job's log.
type logPiece struct {
	pipeline *fold.Pipeline
	stepAttempt
	// heading is set where the piece follows another job's, unless the filter can only mean one.
	heading string
	content io.Reader
}

func readLogs(ctx context.Context, s *site.Site, filter LogFilter, take func(logPiece) error) error {
	if filter.Attempt < 0 {
		return protocol.Invalidf("attempts are counted from 1")
	}
	defer s.Client.StayConnected(ctx)()
	l := logCopier{site: s, take: take, copied: map[int]int64{}}
	for {
		p, err := s.Client.Pipeline(ctx, filter.Pipeline)
		if err != nil {
			return err
		}
		filter.Pipeline = p.ID // A name could come to mean a newer pipeline.
		picked, more, err := filter.pick(p)
		if err != nil {
			return err
		}
		l.headings = filter.Step == "" || len(picked) > 1
		for _, a := range picked {
			if err := l.copy(ctx, p, a); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
		if err := site.Pause(ctx); err != nil {
			return err
		}
	}
}

type stepAttempt struct {
	step string
	*fold.Job
}

// pick returns the attempts so far, and whether to look again.
func (f LogFilter) pick(p *fold.Pipeline) (picked []stepAttempt, more bool, err error) {
	for _, b := range p.Beads {
		for _, a := range b.Executions() {
			if (f.Step == "" || f.Step == b.Step.ID) && (f.Attempt == 0 || f.Attempt == a.Attempt) {
				picked = append(picked, stepAttempt{b.Step.ID, a})
			}
		}
	}
	slices.SortFunc(picked, func(a, b stepAttempt) int { return a.Number - b.Number })

	more = f.Follow && p.Driver != "" && p.CanMove()
	if f.Step == "" {
		return picked, more, nil
	}
	b, err := replica.FindStep(p, f.Step)
	if err != nil {
		return nil, false, err
	}
	over := b.Active == nil && (b.State.Final() || b.State == beads.Paused) || f.Attempt > 0 && f.Attempt <= b.Executed && !b.Continues && (b.Active == nil || b.Active.Attempt != f.Attempt)
	more = more && !over
	if f.Attempt > 0 && len(picked) == 0 && !more {
		return nil, false, protocol.Invalidf("the step %q has made %s", f.Step, text.Count(b.Executed, "attempt"))
	}
	return picked, more, nil
}

// logCopier passes on what is new in each log.
type logCopier struct {
	site     *site.Site
	take     func(logPiece) error
	headings bool
	// copied is how much of each job's log has been written, and last the job written last.
	copied map[int]int64
	last   int
}

func (l *logCopier) copy(ctx context.Context, p *fold.Pipeline, a stepAttempt) error {
	if err := l.site.Transport.FetchLog(ctx, depot.Log{Pipeline: p.ID, Step: a.step, Job: a.Number}); err != nil {
		return err
	}
	log, err := os.Open(l.site.Store.Log(p.ID, a.Number, a.step))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has printed nothing.
	} else if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	from := l.copied[a.Number]
	if err != nil || info.Size() <= from {
		return err
	}
	piece := logPiece{pipeline: p, stepAttempt: a, content: io.NewSectionReader(log, from, info.Size()-from)}
	if l.headings && l.last != a.Number {
		piece.heading = fmt.Sprintf("==> %s, %s <==", a.step, describe.Job(a.Attempt, a.Iteration, a.Mode))
	}
	l.last, l.copied[a.Number] = a.Number, info.Size()
	return l.take(piece)
}
