package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

const (
	largeFiles = 50_000
	// largeSteps is how many further steps a round averages over.
	largeSteps = 8
)

// largeAgent changes a file, and notes the time at which it did.
const largeAgent = `agents:
  a:
    use: command
    command: |
      date +%s%N | tee d0/f0.txt >> "$HOME/times"
      echo '{"status": "complete"}' > "$RALPH_RESULT_FILE"
steps:
`

// large compares one more agent step in a large repository with git's own commit of the same change there.
func (b *bench) large(ctx context.Context) (string, bool, error) {
	p, err := b.largeProject(ctx)
	if err != nil {
		return "", false, err
	}
	got, err := interleave(ctx, b.rounds, p.furtherStep, p.plainCommit)
	if err != nil {
		return "", false, err
	}
	ratio := got[0].seconds / got[1].seconds
	return fmt.Sprintf("%.0f ms against %.0f ms, %.1f times", got[0].seconds*1000, got[1].seconds*1000, ratio), ratio <= 3, nil
}

// largeProject makes a repository with a hundred files in each folder, and a workflow of agent steps in a row.
func (b *bench) largeProject(ctx context.Context) (project, error) {
	p, err := b.newProject(0, "")
	workflow := []byte(largeAgent)
	for i := range largeSteps + 2 {
		workflow = fmt.Appendf(workflow, "  - {id: s%d, agent: a, verify: 'true'}\n", i)
	}
	err = errors.Join(err, os.WriteFile(p.path("w.yaml"), workflow, 0o600))
	for i := 0; i < largeFiles && err == nil; i++ {
		dir := p.path(fmt.Sprint("d", i/100))
		err = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(fmt.Sprintf("%s/f%d.txt", dir, i%100), fmt.Appendln(nil, i), 0o600))
	}
	if err != nil {
		return p, err
	}
	return p, p.shell(ctx, "git init -q; git config user.name b; git config user.email b@localhost; git config gc.auto 0; git add -A; git commit -qm start; git gc -q")
}

func (p project) shell(ctx context.Context, script string) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, p.env(), os.Stderr
	return cmd.Run()
}

// furtherStep runs the workflow, and returns the mean time from one agent's start to the next one's.
// The first step is left out, since it bears the cost of the new worktree.
func (p project) furtherStep(ctx context.Context) (sample, error) {
	if _, err := p.command(runArgs(1)...)(ctx); err != nil {
		return sample{}, err
	}
	times, err := os.Open(p.scratch + "/times")
	if err != nil {
		return sample{}, err
	}
	defer times.Close()
	starts := make([]time.Duration, largeSteps+2)
	for i := range starts {
		if _, err := fmt.Fscan(times, &starts[i]); err != nil {
			return sample{}, err
		}
	}
	_, err = p.output(ctx, "gc", "--older-than", "0s")
	return sample{seconds: (starts[largeSteps+1] - starts[1]).Seconds() / largeSteps}, errors.Join(err, os.Remove(times.Name()))
}

func (p project) plainCommit(ctx context.Context) (sample, error) {
	began := time.Now()
	for range largeSteps {
		if err := p.shell(ctx, "date +%s%N > d0/f0.txt; git add -A; git commit -qm plain"); err != nil {
			return sample{}, err
		}
	}
	return sample{seconds: time.Since(began).Seconds() / largeSteps}, nil
}
