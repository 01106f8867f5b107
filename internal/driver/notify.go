package driver

import (
	"context"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// notifyTimeout bounds what notifications add to a command's end.
const notifyTimeout = 12 * time.Second

// newNotifier makes the notifier of a process that is known to the site under that id.
func newNotifier(ctx context.Context, s *site.Site, config workflows.Config, id string) *notify.Notifier {
	opts := s.Workers.Notifying(ctx)
	opts.ID, opts.Receivers, opts.Logger = id, config.Notify, s.Logger
	opts.Origin.Project = filepath.Base(string(s.Project))
	opts.Clock = notify.Clock{Now: time.Now, After: time.After}
	opts.Store = notify.Bucket{Factory: string(s.Client.Subjects), Do: s.Client.Link.Do}
	opts.Open = notify.Outlet{Dir: string(s.Project), Env: s.Env, Masker: secret.New(s.Env, config.Secrets)}.Open
	opts.Board = func(ctx context.Context, after uint64) (notify.Board, error) {
		return site.Read(ctx, s.Client, func(v site.View) (notify.Board, error) { return notify.BoardOf(v.State, after), nil })
	}
	return notify.New(opts)
}

// startNotifying delivers notifications for as long as the driver lives. Finish
// sends what is still owed, within a bound, or until hurry ends.
func (d *Driver) startNotifying(ctx context.Context, config workflows.Config) (finish func(hurry context.Context)) {
	if len(config.Notify) == 0 {
		return func(context.Context) {}
	}
	n := newNotifier(ctx, d.site, config, d.id)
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

// tellEnds sends the notifications of pipelines that have ended, from a process
// that has no driver. It reports no error: what is not told stays owed.
func tellEnds(ctx context.Context, s *site.Site) {
	config, err := workflows.LoadConfig(s.Project.ConfigFile())
	if err != nil || len(config.Notify) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	release, err := s.Client.Link.Acquire(ctx)
	if err != nil {
		return
	}
	defer release()
	id := uuid.NewString()
	leave, err := s.Workers.Announce(id)
	if err != nil {
		return
	}
	defer leave() //nolint:errcheck // What it leaves behind is tidied by whoever looks next.
	newNotifier(ctx, s, config, id).TellEnds(ctx)
}
