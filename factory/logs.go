package factory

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
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// LogFilter picks the attempts of one pipeline.
type LogFilter struct {
	Pipeline string
	// Step, if set, leaves out the other steps.
	Step string
	// Attempt, if set, picks that one of all a step's executions, from 1.
	Attempt int
	// Follow goes on for as long as more may come without the operator.
	Follow bool
}

// Logs writes what attempts printed, as they printed it, oldest first. Unless
// the filter can only mean one attempt, a heading stands before each.
func (f *Factory) Logs(ctx context.Context, w io.Writer, filter LogFilter) error {
	if filter.Attempt < 0 {
		return invalidf("attempts are counted from 1")
	}
	defer f.stayConnected(ctx)()
	l := logCopier{factory: f, to: w, copied: map[int]int64{}}
	for {
		p, err := f.snapshot(ctx, filter.Pipeline)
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
			if err := l.copy(ctx, p.ID, a); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
		if err := pause(ctx); err != nil {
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
	b := p.Bead(f.Step)
	if b == nil {
		return nil, false, noSuchStep(p, f.Step)
	}
	over := b.Active == nil && (b.State.Final() || b.State == beads.Paused) || f.Attempt > 0 && f.Attempt <= b.Executed && !b.Continues && (b.Active == nil || b.Active.Attempt != f.Attempt)
	if more = more && !over; f.Attempt > 0 && len(picked) == 0 && !more {
		return nil, false, invalidf("the step %q has made %s", f.Step, text.Count(b.Executed, "attempt"))
	}
	return picked, more, nil
}

// logCopier writes what is new in each log.
type logCopier struct {
	factory  *Factory
	to       io.Writer
	headings bool
	// copied is how much of each job's log has been written, and last the job written last.
	copied map[int]int64
	last   int
}

func (l *logCopier) copy(ctx context.Context, pipeline string, a stepAttempt) error {
	if err := l.factory.fetchLog(ctx, pipeline, a.step, a.Number); err != nil {
		return err
	}
	log, err := os.Open(l.factory.store.Log(pipeline, a.Number, a.step))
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
	if l.headings && l.last != a.Number {
		if _, err := fmt.Fprintf(l.to, "==> %s, %s <==\n", a.step, jobName(a.Attempt, a.Iteration, a.Mode)); err != nil {
			return err
		}
	}
	l.last, l.copied[a.Number] = a.Number, info.Size()
	_, err = io.Copy(l.to, io.NewSectionReader(log, from, info.Size()-from))
	return err
}
