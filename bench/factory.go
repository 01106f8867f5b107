package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// project is a folder for the factory to work in. It is no git repository, so its workspace is shared.
type project struct {
	*bench
	dir string
}

// newProject makes one with a workflow, w.yaml, of so many steps that run a script.
func (b *bench) newProject(steps int, script string) (project, error) {
	dir, err := os.MkdirTemp(b.scratch, "project-")
	if err != nil {
		return project{}, err
	}
	p := project{b, dir}
	return p, errors.Join(os.Mkdir(p.path(".ralph"), 0o700), p.define(steps, script))
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) define(steps int, script string) error {
	workflow := []byte("defaults: {attempts: 1}\nsteps:\n")
	for i := range steps {
		workflow = fmt.Appendf(workflow, "  - {id: s%d, run: %q}\n", i, script)
	}
	return os.WriteFile(p.path("w.yaml"), workflow, 0o600)
}

// runArgs start so many pipelines of the workflow.
func runArgs(pipelines int) []string {
	return append([]string{"run", "--slots", strconv.Itoa(slots)}, slices.Repeat([]string{"w.yaml"}, pipelines)...)
}

// start starts a program in the project, with its standard output going to the file named transcript.
func (p project) start(ctx context.Context, program string, args ...string) (*exec.Cmd, error) {
	transcript, err := os.Create(p.path("transcript"))
	if err != nil {
		return nil, err
	}
	defer transcript.Close()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.dir, p.env(), transcript, os.Stderr
	return cmd, cmd.Start()
}

// output runs the factory in the project, and returns what it printed.
func (p project) output(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, p.factory, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, p.env(), os.Stderr
	return cmd.Output()
}

// command times the factory from its start to its exit.
func (p project) command(args ...string) trial {
	return func(ctx context.Context) (sample, error) {
		began := time.Now()
		cmd, err := p.start(ctx, p.factory, args...)
		if err == nil {
			err = cmd.Wait()
		}
		if err != nil {
			return sample{}, fmt.Errorf("factory %s: %w", args[0], err)
		}
		return sample{time.Since(began).Seconds(), peakMB(cmd.ProcessState)}, nil
	}
}

// peakMB returns the most that a process had resident. Linux starts that count
// from the parent's own peak, so it is true only while this process is the smaller.
func peakMB(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// fresh runs a load in a new project.
func (b *bench) fresh(l load, script string) trial {
	return func(ctx context.Context) (sample, error) {
		p, err := b.newProject(l.steps, script)
		if err != nil {
			return sample{}, err
		}
		return p.command(runArgs(l.pipelines)...)(ctx)
	}
}

// syncs counts those of a run of one pipeline, with strace.
func (b *bench) syncs(ctx context.Context, steps int) (int, error) {
	p, err := b.newProject(steps, "true")
	if err != nil {
		return 0, err
	}
	args := []string{"-f", "-qq", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-e", "signal=none", "-o", "syncs", b.factory}
	cmd, err := p.start(ctx, "strace", append(args, runArgs(1)...)...)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return 0, fmt.Errorf("count fsyncs: %w", err)
	}
	trace, err := os.ReadFile(p.path("syncs"))
	return strings.Count(string(trace), "sync("), err
}

// cpuTime returns what a running process's threads have used.
func cpuTime(pid int) (total time.Duration, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, errors.Join(err, errors.New("/proc has no CPU times for the factory"))
	}
	for _, thread := range threads {
		var used time.Duration
		data, err := os.ReadFile(thread)
		if err == nil {
			_, err = fmt.Sscan(string(data), &used)
		}
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}
