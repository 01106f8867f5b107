package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/transcript"
)

// driveOptions are the flags that the commands which drive share.
type driveOptions struct {
	slots, width        positive
	wait, detach, quiet bool
	// detached marks the background copy of a command that was given --detach.
	detached bool
	// fulfilled, if set, says whether a pipeline that has completed counts as a success.
	fulfilled func(factory.Pipeline) bool
	// opened, if set, drives pipelines already.
	opened *factory.Factory
}

func (o *driveOptions) open(ctx context.Context, a *app) (*factory.Factory, error) {
	if o.opened != nil {
		return o.opened, nil
	}
	return a.open(ctx, int(o.slots))
}

func (o *driveOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&o.slots, "slots", "make at most `N` attempts at once (default 8, or the configuration's)")
	flags.BoolVar(&o.wait, "wait", false, "stay until every pipeline has ended, so that answers take effect at once, and follow pull requests")
	flags.BoolVar(&o.detach, "detach", false, "leave the pipelines running in the background")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "show only errors")
	addWidthFlag(cmd, &o.width)
	flags.BoolVar(&o.detached, detachedFlag, false, "")
	flags.Lookup(detachedFlag).Hidden = true
}

// positive is a flag's whole number of at least 1. It is 0 if not given.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }

func (*positive) Type() string { return "int" }

func (p *positive) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return errors.New("it must be a whole number of at least 1")
	}
	*p = positive(n)
	return nil
}

// starter takes on pipelines, and returns the pipelines that decide the exit status.
type starter func(context.Context, *factory.Factory) ([]factory.Pipeline, error)

// drive starts pipelines, follows them and stops them when it is interrupted.
func (a *app) drive(ctx context.Context, opts driveOptions, start starter) error {
	if opts.detach && !opts.detached {
		return a.detach(ctx)
	}
	var parent *parentLink
	if opts.detached {
		parent = newParentLink()
	}
	screen := a.newConsole(ctx, opts)
	f, err := opts.open(ctx, a)
	if err != nil {
		return err
	}
	defer guardDriving(func(pause func()) { screen.suspend(f, pause) })()

	pipelines, err := start(ctx, f)
	if err == nil && parent != nil && len(pipelines) > 0 {
		err = parent.release(a, f, pipelines)
	}
	lastWords := func() {}
	if err == nil && len(pipelines) > 0 {
		out := transcript.New(screen.out, pipelines, screen.opts)
		// Apart, so that an output that blocks cannot keep a signal from being obeyed.
		followed, stopped := make(chan error, 1), make(chan struct{})
		go func() {
			defer close(stopped)
			followed <- a.follow(ctx, f, screen, out, pipelines, opts)
		}()
		lastWords = func() { a.endInterrupted(ctx, f, out, pipelines, stopped) }
		select {
		case err = <-followed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if ctx.Err() != nil && err != nil {
		return a.stopInterrupted(ctx, f, pipelines, lastWords)
	}
	if closeErr := f.Close(a.hurry); err == nil {
		return closeErr
	}
	return err
}

func (a *app) stopInterrupted(ctx context.Context, f *factory.Factory, pipelines []factory.Pipeline, lastWords func()) error {
	closed := make(chan error, 1)
	go func() { closed <- f.Close(a.hurry) }()
	outcome := "the pipelines go on in the cluster. To follow them again"
	if !f.OnCluster() {
		outcome = "finished steps are kept. To carry on"
		fmt.Fprintf(a.Err, "factory: %v; stopping the running steps (Ctrl-C again kills them at once)\n", context.Cause(ctx))
	}
	if err := <-closed; err != nil {
		fmt.Fprintln(a.Err, "factory:", err)
	}
	lastWords()
	const mostNamed = 8
	resume := a.command() + " resume"
	if len(pipelines) <= mostNamed {
		resume = strings.Join(append([]string{resume}, ids(pipelines)...), " ")
	}
	fmt.Fprintf(a.Err, "factory: stopped; %s: %s\n", outcome, resume)
	return context.Cause(ctx)
}

// endInterrupted ends the transcript once following has stopped. It gives up on
// a store that does not answer, and then on an output that nobody reads.
func (a *app) endInterrupted(ctx context.Context, f *factory.Factory, out *transcript.Transcript, pipelines []factory.Pipeline, stopped <-chan struct{}) {
	const patience = time.Second
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		if latest, err := f.Pipelines(ctx, ids(pipelines)...); err == nil {
			pipelines = latest
		}
		<-stopped
		for _, p := range pipelines {
			out.Interrupted(a.now(), p)
		}
	}()
	select {
	case <-ended:
	case <-time.After(2 * patience):
	}
}

func ids(pipelines []factory.Pipeline) []string {
	ids := make([]string, len(pipelines))
	for i, p := range pipelines {
		ids[i] = p.ID
	}
	return ids
}

// openAsks returns the open Asks of some pipelines. If all of them have ended it reads nothing.
func openAsks(ctx context.Context, f *factory.Factory, pipelines []factory.Pipeline) ([]factory.Ask, error) {
	if !slices.ContainsFunc(pipelines, func(p factory.Pipeline) bool { return p.Ended.IsZero() }) {
		return nil, nil
	}
	return f.Asks(ctx, ids(pipelines)...)
}

// follow prints the transcript, and returns the exit status as an error.
func (a *app) follow(ctx context.Context, f *factory.Factory, screen *console, out *transcript.Transcript, pipelines []factory.Pipeline, opts driveOptions) error {
	if opts.wait { // Otherwise they come at the end.
		asks, err := openAsks(ctx, f, pipelines)
		if err != nil {
			return err
		}
		out.Waiting(a.now(), asks)
	}
	followed, err := screen.follow(ctx, f, ids(pipelines), factory.FollowOptions{
		Wait: opts.wait, PullRequests: opts.wait, OnEvent: out.Event, OnOutput: out.Output, OnEnd: func(p factory.Pipeline) { out.End(a.now(), p) },
	})
	if err != nil {
		return err
	}
	pipelines = slices.Concat(followed, without(pipelines, followed))
	asks, err := openAsks(ctx, f, pipelines)
	if err != nil {
		return err
	}
	out.Waiting(a.now(), asks)

	status := exitOK
	for _, p := range pipelines {
		out.End(a.now(), p)
		switch p.State {
		case beads.PipelineIsCompleted:
			if opts.fulfilled != nil && !opts.fulfilled(p) {
				status = max(status, exitFailed)
			}
		case beads.PipelineIsAborted:
			status = max(status, exitFailed)
		default:
			status = exitWaiting
		}
	}
	if status == exitOK {
		return nil
	}
	return exitStatus(status)
}
