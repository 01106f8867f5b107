package launch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
)

// startTimeout allows for an application that is compiled first.
const startTimeout = 5 * time.Minute

// App is a qa step's application, behind a proxy that records its requests.
type App struct {
	Proxy *qa.Proxy
	end   context.CancelCauseFunc
	gone  chan struct{}
}

// NotStarted is the error for an application that ran, but never answered.
type NotStarted struct{ Failure escalation.Failure }

func (e *NotStarted) Error() string { return e.Failure.Error }

// StartApp runs the step's application, waits until it answers, and gives the job's later processes its address.
func StartApp(ctx context.Context, sh *Shell) (*App, error) {
	port, err := qa.FreePort(ctx)
	if err != nil {
		return nil, err
	}
	proxy, err := qa.NewProxy(ctx, port)
	if err != nil {
		return nil, err
	}
	sh.env["RALPH_QA_URL"] = proxy.URL

	life, end := context.WithCancelCause(ctx)
	app := &App{Proxy: proxy, end: end, gone: make(chan struct{})}
	go func() {
		defer close(app.gone)
		// A script that puts the application in the background must not take it down by ending.
		script := sh.Job.Step.QA.Start + "\nwait"
		exit, err := sh.spawn(life, proc.Command{Script: script, Env: []string{"PORT=" + strconv.Itoa(port)}}, true)
		end(errors.Join(err, fmt.Errorf("it ended with %v", exit)))
	}()

	starting, cancel := context.WithTimeoutCause(life, startTimeout, fmt.Errorf("it did not answer on $PORT within %v", startTimeout))
	defer cancel()
	if qa.Await(starting, port) == nil {
		return app, nil
	}
	cause := context.Cause(starting)
	app.Stop()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, &NotStarted{escalation.Analyze(escalation.Error, fmt.Sprint("qa: the application did not start: ", cause), sh.printed(0))}
}

// Stop ends the application and the proxy. The proxy's record stays.
func (a *App) Stop() {
	a.end(nil)
	<-a.gone
	_ = a.Proxy.Close() // Nothing more will pass through it.
}
