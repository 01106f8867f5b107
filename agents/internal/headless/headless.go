// Package headless runs an agent's CLI that prints one JSON event a line.
package headless

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// Linger is how long a CLI may stay after its final event.
	Linger = 5 * time.Second
	// MaxEvent is the longest line that is read as an event. Longer ones are only logged.
	MaxEvent  = 8 << 20
	maxStderr = 2 << 10
)

// Stream reads one CLI's events.
type Stream interface {
	// Read takes a line. One that is no event, or an unknown one, changes nothing.
	Read(line []byte)
	// Finished reports that the last word so far is a final one.
	Finished() bool
}

// Ending is how a CLI ended.
type Ending struct {
	agents.Exit
	// Stderr is the last of what it printed there.
	Stderr string
}

// Run launches p and gives its output to stream. A CLI that stays for [Linger]
// after it has finished is stopped.
func Run(ctx context.Context, launcher agents.Launcher, p agents.Process, stream Stream) (Ending, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	overstay := time.AfterFunc(Linger, stop)
	overstay.Stop()
	defer overstay.Stop()

	stdout := &text.Lines{Limit: MaxEvent, Each: func(line []byte) {
		had := stream.Finished()
		if stream.Read(line); !stream.Finished() {
			overstay.Stop() // A background task can start another turn.
		} else if !had {
			overstay.Reset(Linger)
		}
	}}
	stderr := &text.Tail{Limit: maxStderr}
	p.Stdout, p.Stderr = stdout, stderr
	exit, err := launcher.Launch(ctx, p)
	stdout.Flush()
	return Ending{exit, stderr.String()}, err
}
