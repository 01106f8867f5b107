package worker

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
)

// startTimeout allows for an application that is compiled first.
const startTimeout = 5 * time.Minute

// serve starts the step's application behind a recording proxy, if it has one.
// Stop ends both; the record stays.
func (a *attempt) serve(ctx context.Context) (stop func(), _ *escalation.Failure) {
	if a.job.Step.QA == nil || a.job.Mode != beads.Work {
		return func() {}, nil
	}
	port, err := qa.FreePort(ctx)
	if err == nil {
		a.proxy, err = qa.NewProxy(ctx, port)
	}
	if err != nil {
		return nil, a.gitFailure(ctx, err)
	}
	a.env["RALPH_QA_URL"] = a.proxy.URL

	life, end := context.WithCancelCause(ctx)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		// A script that puts the application in the background must not take it down by ending.
		script := a.job.Step.QA.Start + "\nwait"
		exit, err := a.execute(life, proc.Command{Script: script, Env: []string{"PORT=" + strconv.Itoa(port)}})
		end(errors.Join(err, fmt.Errorf("it ended with %v", exit)))
	}()
	stop = func() {
		end(nil)
		<-gone
		_ = a.proxy.Close() // Nothing more will pass through it.
	}
	starting, cancel := context.WithTimeoutCause(life, startTimeout, fmt.Errorf("it did not answer on $PORT within %v", startTimeout))
	defer cancel()
	if qa.Await(starting, port) == nil {
		return stop, nil
	}
	cause := context.Cause(starting)
	stop()
	if ctx.Err() != nil {
		return nil, interrupted(haltOf(ctx)).Failure
	}
	failure := escalation.Analyze(escalation.Error, fmt.Sprint("qa: the application did not start: ", cause), a.printed(0))
	if a.job.Step.OnReject == nil {
		return nil, &failure
	}
	return nil, a.reject("qa: the application did not start", failure.Error)
}

// judgeCRUD checks a passing report against what the proxy saw.
func (a *attempt) judgeCRUD(report string) *escalation.Failure {
	if a.proxy == nil || !a.job.Step.QA.CRUD {
		return nil
	}
	switch verdict := qa.Check(report, a.proxy.Exchanges()); {
	case len(verdict.Broken) > 0:
		return a.reject("gate: the report passes, but the proxy saw requests fail", strings.Join(verdict.Problems(), "\n")+"\n\nThe report:\n\n"+report)
	case len(verdict.Unproven) > 0:
		return lostResult("gate: the proxy did not see all four CRUD operations succeed", verdict.Unproven)
	default:
		return nil
	}
}
