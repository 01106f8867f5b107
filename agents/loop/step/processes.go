package step

import (
	"context"
	"sync"

	"github.com/ralphfactory/ralph-factory/agents"
)

// processes are an attempt's launches. The loop does not wait for a tool when it
// is stopped, but the attempt must not end before its processes have.
type processes struct {
	launcher agents.Launcher
	lifetime context.Context
	stop     context.CancelFunc
	// running is read-locked by each launch. Unlike a WaitGroup, it may be
	// joined while it is being waited for.
	running sync.RWMutex
}

func newProcesses(ctx context.Context, launcher agents.Launcher) *processes {
	lifetime, stop := context.WithCancel(ctx)
	return &processes{launcher: launcher, lifetime: lifetime, stop: stop}
}

// launch runs a process until it exits, ctx ends or all are ended.
func (p *processes) launch(ctx context.Context, process agents.Process) (agents.Exit, error) {
	p.running.RLock()
	defer p.running.RUnlock()
	if err := p.lifetime.Err(); err != nil {
		return agents.Exit{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.lifetime, cancel)()
	return p.launcher.Launch(ctx, process)
}

// end stops every process, and waits for them.
func (p *processes) end() {
	p.stop()
	p.running.Lock()
	defer p.running.Unlock()
}
