package driver

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator"
)

// Owner returns a function that starts the driver, and says who is to be given the pipelines that this process reopens.
func (l *Lazy) Owner(ctx context.Context) operator.Owner {
	return func() (string, error) {
		if l.Slots < 0 { // It makes no attempts, so they wait for a process that does.
			return "", nil
		}
		d, err := l.Start(ctx, false)
		if err != nil {
			return "", err
		}
		return l.Site.Workers.Owner(d.id), nil
	}
}

// TakeOn has the driver, if there is one, drive and follow pipelines that have just
// been reopened, even those that have ended again. It returns those that another drives.
func (l *Lazy) TakeOn(ctx context.Context, ids ...string) (elsewhere []string, _ error) {
	d, err := l.Current()
	if d == nil || len(ids) == 0 || l.Slots < 0 {
		return nil, err
	}
	if err := l.Site.Transport.SendRules(ctx); err != nil {
		return nil, err
	}
	adopted, err := d.Adopt(ctx, protocol.Adopt{Pipelines: ids})
	d.taken.add(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(adopted.Elsewhere, id) })...)
	return adopted.Elsewhere, err
}
