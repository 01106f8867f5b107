package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
)

const taskQueue = "bench"

// tuning makes Temporal's server as durable as the factory, and as fast as it then goes.
var tuning = []string{
	"--sqlite-pragma", "journal_mode=WAL",
	"--sqlite-pragma", "synchronous=FULL",
	"--dynamic-config-value", "history.transferProcessorMaxPollRPS=10000",
	"--dynamic-config-value", "system.enableActivityEagerExecution=true",
	"--dynamic-config-value", "frontend.enableServerVersionCheck=false",
}

// pipeline is a Temporal workflow of so many activities in a row.
func pipeline(ctx workflow.Context, steps int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Hour})
	for range steps {
		if err := workflow.ExecuteActivity(ctx, "step").Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// onTemporal runs a load on a new server. Starting that and its worker, and warming them up, is not timed.
func (b *bench) onTemporal(l load) trial {
	return func(ctx context.Context) (sample, error) {
		dir, err := os.MkdirTemp(b.scratch, "temporal-")
		if err != nil {
			return sample{}, err
		}
		c, stop, err := b.startTemporal(ctx, filepath.Join(dir, "db"))
		if err != nil {
			return sample{}, err
		}
		defer stop()
		w := worker.New(c, taskQueue, worker.Options{
			MaxConcurrentActivityExecutionSize: slots,
			MaxConcurrentActivityTaskPollers:   16,
			MaxConcurrentWorkflowTaskPollers:   16,
		})
		w.RegisterWorkflow(pipeline)
		w.RegisterActivityWithOptions(b.spawn, activity.RegisterOptions{Name: "step"})
		if err := w.Start(); err != nil {
			return sample{}, err
		}
		defer w.Stop()
		if err := execute(ctx, c, load{4, 5}); err != nil {
			return sample{}, err
		}
		began := time.Now()
		err = execute(ctx, c, l)
		return sample{seconds: time.Since(began).Seconds()}, err
	}
}

func execute(ctx context.Context, c client.Client, l load) error {
	g, ctx := errgroup.WithContext(ctx)
	for range l.pipelines {
		g.Go(func() error {
			run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: taskQueue}, pipeline, l.steps)
			if err != nil {
				return err
			}
			return run.Get(ctx, nil)
		})
	}
	return g.Wait()
}

func (b *bench) startTemporal(ctx context.Context, db string) (_ client.Client, stop func(), _ error) {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	address := free.Addr().(*net.TCPAddr)
	if err := free.Close(); err != nil {
		return nil, nil, err
	}
	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--db-filename", db, "--log-level", "never"}
	server := exec.CommandContext(ctx, b.temporal, append(args, tuning...)...)
	server.Env, server.Stderr = b.env(), os.Stderr
	if err := server.Start(); err != nil {
		return nil, nil, err
	}
	kill := func() { _, _ = server.Process.Kill(), server.Wait() } // Its data is thrown away.

	options := client.Options{HostPort: address.String(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		c, err := client.DialContext(ctx, options)
		if err == nil {
			return c, func() { c.Close(); kill() }, nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			kill()
			return nil, nil, fmt.Errorf("start Temporal: %w", err)
		}
	}
}
