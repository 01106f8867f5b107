// Package awake keeps an idle machine from going to sleep while work runs.
package awake

import (
	"context"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/proc"
)

// linger bridges the gap between two steps.
const linger = 10 * time.Second

// Command returns the system's program for it, with its arguments. The program
// runs cat, which ends with its input, and so with the factory however that ends.
func Command() []string {
	if runtime.GOOS == "darwin" {
		return []string{"caffeinate", "-i", "cat"}
	}
	return []string{"systemd-inhibit", "--what=idle:sleep", "--who=RALPH Factory", "--why=Pipelines are running", "cat"}
}

// Keeper runs [Command] while anything needs it. It is safe for concurrent use, and a nil Keeper does nothing.
type Keeper struct {
	// Env is the program's environment, and Owner the mark of its processes.
	Env   []string
	Owner proc.Owner

	mu    sync.Mutex
	needs int
	// stop ends the program and waits for that. It is nil while none has been started.
	stop func()
	idle *time.Timer
}

// Need keeps the machine awake until done is called, and a little longer.
// Where the program is missing or is refused, the machine is left to its own settings.
func (k *Keeper) Need() (done func()) {
	if k == nil {
		return func() {}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.needs++
	if k.stop == nil {
		k.stop = k.start()
	}
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.needs--
		if k.idle == nil {
			k.idle = time.AfterFunc(linger, k.Rest)
		}
		k.idle.Reset(linger)
	}
}

// Rest lets the machine sleep at once, unless it is still needed.
func (k *Keeper) Rest() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.needs == 0 && k.stop != nil {
		k.stop()
		k.stop = nil
	}
}

func (k *Keeper) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	input, _ := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		_, _ = proc.Run(ctx, proc.Command{
			Owner: k.Owner, Script: `exec "$@"`, Args: Command(), Dir: "/", Env: k.Env, Stdin: input, Stdout: io.Discard, Stderr: io.Discard,
		})
	})
	return func() {
		cancel()
		running.Wait()
	}
}
