package evidence

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// ClockLag is how far a file's times may trail the clock. Work must not begin
// sooner than this after the moment that its files are compared with.
const ClockLag = workspace.ClockLag

// Attempt is what the checks know of one run of a step's script or agent.
type Attempt struct {
	Ending launch.Ending
	// Began is a moment before any file that the attempt wrote.
	Began time.Time
	// Offence is the failure for changes that the attempt may not make, or nil.
	Offence *escalation.Failure
	// Changed reports that the attempt changed the workspace, and Undone that
	// the workspace is as it was before the bead's first job.
	Changed, Undone bool
	// Proxy has recorded the requests to a qa step's application. It is nil for other steps.
	Proxy *qa.Proxy
}

// Observer compares the workspace after an attempt with how it was before.
type Observer struct {
	began   time.Time
	offence func() *escalation.Failure
	change  func() change
	freeze  func() (thaw func())
}

// Observe looks at the workspace just before an attempt.
func Observe(ctx context.Context, w *gitflow.Workspace) (Observer, error) {
	defer w.Freeze()()
	offence, err := guard(ctx, w)
	if err != nil {
		return Observer{}, err
	}
	o := Observer{offence: offence, change: watchChanges(ctx, w), freeze: w.Freeze, began: time.Now()}
	switch job := w.Job; {
	case job.Step.Gate != nil:
		time.Sleep(ClockLag)
	case job.Agent != nil && len(job.Step.Produces) > 0:
		time.Sleep(min(ClockLag, time.Until(w.Since().Add(ClockLag))))
	}
	return o, nil
}

// End looks at the workspace again, and undoes what the attempt may not have done.
// It must be called however the attempt ended, before anything else runs there.
func (o Observer) End(ending launch.Ending, proxy *qa.Proxy) *Attempt {
	defer o.freeze()()
	offence := o.offence()
	change := o.change()
	return &Attempt{Ending: ending, Began: o.began, Offence: offence, Changed: change.made, Undone: change.undone, Proxy: proxy}
}
