package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Seize takes a store's lock without hosting, for work on the store's files.
// It outwaits a command that only reads, and refuses to wait for one that drives.
func Seize(ctx context.Context, dir store.Dir) (release func() error, err error) {
	brief, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock := flock.New(dir.Lock())
	switch _, err := lock.TryLockContext(brief, pollInterval); {
	case err == nil:
		if err := dir.Settle(); err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
		return lock.Unlock, nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another factory command is using %s; stop it first", dir)
	default:
		return nil, fmt.Errorf("lock the state folder: %w", err)
	}
}

var errVisited = errors.New("the visit is over")

// Visit calls work with a server on dir that has no service and that no other
// process can join. The caller must have the folder to itself.
func Visit(ctx context.Context, dir store.Dir, logger zerolog.Logger, work func(*nats.Conn) error) error {
	service := func(_ context.Context, conn *nats.Conn) (func(context.Context) error, error) {
		return nil, cmp.Or(work(conn), errVisited)
	}
	if _, err := startHost(ctx, Options{Dir: dir, Service: service, Logger: logger}, func(error) {}); !errors.Is(err, errVisited) {
		return err
	}
	return nil
}
