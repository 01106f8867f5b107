package main

import (
	"context"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"
)

// slots is how many steps run at once.
const slots = 64

// load is so many pipelines, each of so many steps in a row.
type load struct{ pipelines, steps int }

func (l load) rate(s sample) float64 { return float64(l.pipelines*l.steps) / s.seconds }

// spawn is the work of one step.
func (b *bench) spawn(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "true")
	cmd.Env = b.env()
	return cmd.Run()
}

// floor does a load's work and nothing else.
func (b *bench) floor(l load) trial {
	return func(ctx context.Context) (sample, error) {
		var g errgroup.Group
		g.SetLimit(slots)
		began := time.Now()
		for range l.pipelines {
			g.Go(func() (err error) {
				for step := 0; step < l.steps && err == nil; step++ {
					err = b.spawn(ctx)
				}
				return err
			})
		}
		err := g.Wait()
		return sample{seconds: time.Since(began).Seconds()}, err
	}
}
