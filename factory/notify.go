package factory

import (
	"context"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// notifyTimeout bounds what notifications add to a command's end.
const notifyTimeout = 12 * time.Second

// notifier makes one for a process that is present in the store under that id.
func (f *Factory) notifier(ctx context.Context, config workflows.Config, id string) *notify.Notifier {
	opts := notify.Options{
		Receivers: config.Notify,
		Board: func(ctx context.Context, after uint64) (notify.Board, error) {
			return query[notify.Board](ctx, f, question{Board: &after})
		},
		Store:  notify.Bucket{Factory: string(f.subjects), Do: f.link.Do},
		Open:   notify.Outlet{Dir: string(f.project), Env: f.opts.Env, Masker: secret.New(f.opts.Env, config.Secrets)}.Open,
		Clock:  notify.Clock{Now: time.Now, After: time.After},
		Poll:   250 * time.Millisecond,
		ID:     id,
		Alive:  f.store.Alive,
		Origin: notify.Origin{Project: filepath.Base(string(f.project)), Command: f.commandFrom(ctx, f.project), Handoff: f.store.Handoff},
		Logger: f.opts.Logger,
	}
	if f.OnCluster() { // There many hosts look, none sees another's processes, and pages are written on demand.
		opts.Poll, opts.Alive, opts.Origin.Handoff = 2*time.Second, func(string) bool { return true }, func(string) string { return "" }
	}
	return notify.New(opts)
}

// startNotifying delivers notifications for as long as the driver lives. Finish
// sends what is still owed, within a bound, or until hurry ends.
func (d *driver) startNotifying(ctx context.Context, config workflows.Config) (finish func(hurry context.Context)) {
	if len(config.Notify) == 0 {
		return func(context.Context) {}
	}
	n := d.factory.notifier(ctx, config, d.id)
	n.Enrol(ctx)
	life, cancel := context.WithCancel(d.life)
	closing, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		n.Run(life, closing)
	}()
	return func(hurry context.Context) {
		hurry, stop := context.WithTimeout(hurry, notifyTimeout)
		defer stop()
		context.AfterFunc(hurry, cancel)
		close(closing)
		<-done
	}
}

// tellEnds follows a change that may have ended a pipeline which nobody drives.
// The change stands whatever happens here, and what is not told stays owed.
func (f *Factory) tellEnds(ctx context.Context) {
	f.mu.Lock()
	driving := f.driver != nil
	f.mu.Unlock()
	config, err := workflows.LoadConfig(f.project.ConfigFile())
	if driving || err != nil || len(config.Notify) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	release, err := f.link.Acquire(ctx)
	if err != nil {
		return
	}
	defer release()
	id := uuid.NewString()
	if f.OnCluster() {
		f.notifier(ctx, config, id).TellEnds(ctx)
	} else if leave, err := f.store.Enter(id); err == nil {
		f.notifier(ctx, config, id).TellEnds(ctx)
		_ = leave() // What it leaves behind is tidied by whoever looks next.
	}
}
