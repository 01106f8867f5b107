// Command bench measures the factory command beside the floor, which is the
// same processes spawned with no bookkeeping, and beside Temporal. It prints
// the table of docs/performance.md, and runs on Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// bench is the setting that all measurements share.
type bench struct {
	// factory and temporal are executables. Without the second, Temporal is left out.
	factory, temporal string
	rounds            int
	scratch           string
}

// row is one line of the table.
type row struct {
	name, work, target string
	measure            func(context.Context) (figures string, met bool, err error)
}

func (b *bench) rows() []row {
	return []row{
		{"start", "one step, from start to exit, empty history", "100 ms and 80 MB at most", b.start},
		{"output", "a step that prints 1 GB", "memory flat; log capped at 64 MiB", b.output},
		{"scale", "2,000 × 10 against 200 × 10", "time per step within 1.3 times; 200 MB at most", b.scale},
		{"tasks", "ten times the tasks of a list, up to 2,000", "at most 12 times the CPU", b.tasks},
		{"history", "`status` and a one-step `run`, after 100,000 steps against 1,000", "within 3 times", b.history},
		{"idle", "10,000 paused pipelines", "no measurable idle CPU", b.idle},
		{"large", "one more agent step with 50,000 files, against `git add -A && git commit`", "within 3 times", b.large},
		{"sandbox", "an attempt in the sandbox, against one without", "at most 50 ms more", b.sandbox},
		// The rest make this process large, and so come last: see [peakMB].
		{"reading", "a running pipeline, while 30,000 past steps are read", "delayed by under 100 ms", b.reading},
		{"wide", "200 pipelines × 10 steps, 64 slots", "0.7 of the floor; 7 times Temporal", b.wide},
		{"long", "1 pipeline × 1,000 steps", "0.5 of the floor; one fsync a step", b.long},
	}
}

func main() {
	var b bench
	flag.StringVar(&b.factory, "factory", "../bin/factory", "the built `command`")
	flag.StringVar(&b.temporal, "temporal", "", "the temporal `command`, if it is to be measured too")
	flag.IntVar(&b.rounds, "rounds", 5, "how many interleaved rounds each figure is the median of")
	only := flag.String("only", "", "a `pattern` for the rows to run: start, output, scale, tasks, history, idle, large, sandbox, reading, wide, long")
	flag.Parse()
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if b.factory, err = filepath.Abs(b.factory); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	fmt.Println("| Work | Target | Measured | |\n|---|---|---|---|")
	for _, r := range b.rows() {
		if !wanted.MatchString(r.name) {
			continue
		}
		figures, met, err := r.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		verdict := "met"
		if !met {
			verdict = "**missed**"
		}
		fmt.Printf("| %s | %s | %s | %s |\n", r.work, r.target, figures, verdict)
	}
	return nil
}

// env is all the environment that any process gets.
func (b *bench) env() []string {
	return []string{"PATH=/usr/bin:/bin", "HOME=" + b.scratch, "TMPDIR=" + os.TempDir()}
}

// sample is one run. Where memory is not measured, mb is 0.
type sample struct{ seconds, mb float64 }

// trial makes one run.
type trial func(context.Context) (sample, error)

// interleave runs the trials in turn, round after round, so that a change in
// the machine's mood meets them all. It returns the median time and the highest peak of each.
func interleave(ctx context.Context, rounds int, trials ...trial) ([]sample, error) {
	results, times := make([]sample, len(trials)), make([][]float64, len(trials))
	for range rounds {
		for i, try := range trials {
			s, err := try(ctx)
			if err != nil {
				return nil, err
			}
			times[i], results[i].mb = append(times[i], s.seconds), max(results[i].mb, s.mb)
		}
	}
	for i, all := range times {
		slices.Sort(all)
		results[i].seconds = (all[(rounds-1)/2] + all[rounds/2]) / 2
	}
	return results, nil
}
