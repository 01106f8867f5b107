package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// quickRounds is how many more rounds the trials get that last a moment.
const quickRounds = 5

func (b *bench) start(ctx context.Context) (string, bool, error) {
	got, err := interleave(ctx, quickRounds*b.rounds, b.fresh(load{1, 1}, "true"))
	if err != nil {
		return "", false, err
	}
	return fmt.Sprintf("%.0f ms, %.0f MB", got[0].seconds*1000, got[0].mb), got[0].seconds <= 0.1 && got[0].mb <= 80, nil
}

func (b *bench) output(ctx context.Context) (string, bool, error) {
	const script = "yes 'a line of a build that has much to say' | head -c %d"
	less, err := b.fresh(load{1, 1}, fmt.Sprintf(script, int(1e8)))(ctx)
	if err != nil {
		return "", false, err
	}
	p, err := b.newProject(1, fmt.Sprintf(script, int(1e9)))
	if err != nil {
		return "", false, err
	}
	more, err := p.command(runArgs(1)...)(ctx)
	if err != nil {
		return "", false, err
	}
	logs, err := filepath.Glob(p.path(".ralph/state/logs/*/*.log"))
	if len(logs) != 1 {
		return "", false, errors.Join(err, fmt.Errorf("it left %d logs", len(logs)))
	}
	log, err := os.Stat(logs[0])
	if err != nil {
		return "", false, err
	}
	mib := float64(log.Size()) / (1 << 20)
	return fmt.Sprintf("%.0f MB resident, against %.0f MB for a tenth as much; a log of %.0f MiB; %.1f s", more.mb, less.mb, mib, more.seconds),
		more.mb <= 1.2*less.mb && mib < 64.01, nil
}

func (b *bench) scale(ctx context.Context) (string, bool, error) {
	small, large := load{200, 10}, load{2000, 10}
	got, err := interleave(ctx, b.rounds, b.fresh(small, "true"), b.fresh(large, "true"))
	if err != nil {
		return "", false, err
	}
	ratio := small.rate(got[0]) / large.rate(got[1])
	return fmt.Sprintf("%.2f times; %.0f MB", ratio, got[1].mb), ratio <= 1.3 && got[1].mb <= 200, nil
}

func (b *bench) history(ctx context.Context) (string, bool, error) {
	var trials []trial
	for _, runs := range [][]int{{100}, {2000, 2000, 2000, 2000, 2000}} {
		p, err := b.newProject(10, "true")
		if err != nil {
			return "", false, err
		}
		for _, pipelines := range runs {
			if _, err := p.command(runArgs(pipelines)...)(ctx); err != nil {
				return "", false, err
			}
		}
		if err := p.define(1, "true"); err != nil {
			return "", false, err
		}
		trials = append(trials, p.command("status"), p.command(runArgs(1)...))
	}
	first, err := trials[2](ctx)
	if err != nil {
		return "", false, err
	}
	got, err := interleave(ctx, quickRounds*b.rounds, trials...)
	if err != nil {
		return "", false, err
	}
	compare := func(short, long sample) string {
		return fmt.Sprintf("%.0f ms against %.0f ms, %.1f times", long.seconds*1000, short.seconds*1000, long.seconds/short.seconds)
	}
	return fmt.Sprintf("`status` %s; `run` %s; the first command after a run of 20,000 steps %.1f s", compare(got[0], got[2]), compare(got[1], got[3]), first.seconds),
		got[2].seconds <= 3*got[0].seconds && got[3].seconds <= 3*got[1].seconds, nil
}

// idle compares with one paused pipeline, since the embedded server's clock ticks in any case.
func (b *bench) idle(ctx context.Context) (string, bool, error) {
	one, errOne := b.idleShare(ctx, 1)
	many, errMany := b.idleShare(ctx, 10_000)
	return fmt.Sprintf("%.2f%% of a core, against %.2f%% with one", many, one), many-one < 0.1, errors.Join(errOne, errMany)
}

// idleShare returns the percentage of a core that a run uses while so many pipelines wait for answers.
func (b *bench) idleShare(ctx context.Context, pipelines int) (float64, error) {
	const settle, window = 5 * time.Second, 20 * time.Second
	p, err := b.newProject(1, "false")
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithTimeout(ctx, 10*time.Minute)
	defer stop()
	cmd, err := p.start(ctx, b.factory, append(runArgs(pipelines), "--wait")...)
	if err != nil {
		return 0, err
	}
	defer func() { stop(); _ = cmd.Wait() }() // It waits for answers until it is killed.
	for handoffs := 0; handoffs < pipelines; time.Sleep(time.Second) {
		transcript, err := os.ReadFile(p.path("transcript"))
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		handoffs = bytes.Count(transcript, []byte("[artifact]"))
	}
	time.Sleep(settle)
	before, errBefore := cpuTime(cmd.Process.Pid)
	time.Sleep(window)
	after, errAfter := cpuTime(cmd.Process.Pid)
	return 100 * float64(after-before) / float64(window), errors.Join(errBefore, errAfter)
}

// race returns the factory's speed as a share of the floor's, and as a multiple of Temporal's or 0.
func (b *bench) race(ctx context.Context, l load) (figures string, ofFloor, ofTemporal float64, err error) {
	trials := []trial{b.fresh(l, "true"), b.floor(l)}
	if b.temporal != "" {
		trials = append(trials, b.onTemporal(l))
	}
	got, err := interleave(ctx, b.rounds, trials...)
	if err != nil {
		return "", 0, 0, err
	}
	ofFloor = got[1].seconds / got[0].seconds
	figures = fmt.Sprintf("%.0f steps/s: %.2f of the floor (%.0f)", l.rate(got[0]), ofFloor, l.rate(got[1]))
	if b.temporal == "" {
		return figures + ", Temporal not run", ofFloor, 0, nil
	}
	ofTemporal = got[2].seconds / got[0].seconds
	return fmt.Sprintf("%s, %.1f times Temporal (%.0f)", figures, ofTemporal, l.rate(got[2])), ofFloor, ofTemporal, nil
}

func (b *bench) wide(ctx context.Context) (string, bool, error) {
	figures, ofFloor, ofTemporal, err := b.race(ctx, load{200, 10})
	return figures, ofFloor >= 0.7 && (b.temporal == "" || ofTemporal >= 7), err
}

func (b *bench) long(ctx context.Context) (string, bool, error) {
	const steps = 1000
	figures, ofFloor, _, err := b.race(ctx, load{1, steps})
	if err != nil {
		return "", false, err
	}
	one, errOne := b.syncs(ctx, 1)
	all, errAll := b.syncs(ctx, steps)
	each := float64(all-one) / (steps - 1)
	return fmt.Sprintf("%s; %.2f fsyncs for each further step", figures, each), ofFloor >= 0.5 && each < 1.005, errors.Join(errOne, errAll)
}
