// Package bus connects a process to its store's NATS server. Whichever process
// holds the store's lock hosts the server, embedded; when it lets go, the next
// one that needs the server takes over. On a cluster it only connects.
package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Service is started beside the server, and moves from host to host with it.
// It gets ready and returns a function that runs until its context ends.
type Service func(context.Context, *nats.Conn) (run func(context.Context) error, err error)

// Options configure a Link.
type Options struct {
	// Dir must exist by the time the link is used.
	Dir     store.Dir
	Service Service
	// Prepare, if set, may mend or refuse the server's files before it opens them.
	Prepare func() error
	// Dial, if set, connects to a cluster. Dir and Service are then not used.
	Dial func(...nats.Option) (*nats.Conn, error)
	// Final goes with Dial, and tells the errors that trying again cannot mend.
	Final  func(error) bool
	Logger zerolog.Logger
}

// ErrUnreachable means that another process holds the store and does not
// answer, or that a cluster does not.
var ErrUnreachable = errors.New("the state folder is locked by a process that does not answer")

const (
	// patience covers another host's replay of a long journal.
	patience = 30 * time.Second
	// farewell is how long a leaving host may take to hang up.
	farewell     = 5 * time.Second
	pollInterval = 5 * time.Millisecond
	pingInterval = 5 * time.Second
)

// Link is a process's way to the server. It is connected, and hosts, only while
// it is in use, so a command that merely reads holds the lock briefly.
type Link struct {
	opts Options
	// turn is a mutex that can be given up on. It guards the fields below.
	turn    chan struct{}
	users   int
	current *session

	// broken ends when the service has failed in this process. The link then
	// stays down: hosting again would meet the same full or failing disk.
	broken context.Context
	fail   context.CancelCauseFunc
}

// session is one connection, and the hosting that may go with it.
type session struct {
	conn *nats.Conn
	// alive ends with the connection.
	alive context.Context
	close func()
}

// New returns a link. It touches nothing until it is used.
func New(opts Options) *Link {
	l := &Link{opts: opts, turn: make(chan struct{}, 1)}
	l.broken, l.fail = context.WithCancelCause(context.Background())
	return l
}

// Do calls work with a connection, and with a context that ends when that is
// lost. If work then fails it is called again with the next connection, so it
// must be safe to repeat.
func (l *Link) Do(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	release, err := l.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	trouble := outage{final: l.opts.Final}
	for {
		s, err := l.session(ctx)
		if err != nil {
			return err
		}
		began := time.Now()
		err = s.do(ctx, work)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case l.opts.Dial != nil:
			if err := trouble.ride(ctx, began, err); err != nil {
				return err
			}
		case !s.lost(err):
			return err
		}
	}
}

// Acquire keeps the link in use, so that several calls to Do share one connection.
func (l *Link) Acquire(ctx context.Context) (release func(), err error) {
	if err := l.lock(ctx); err != nil {
		return nil, err
	}
	defer l.unlock()
	l.users++
	return sync.OnceFunc(func() {
		l.turn <- struct{}{}
		defer l.unlock()
		l.users--
		if l.users == 0 {
			l.disconnect()
		}
	}), nil
}

// StepAside calls during with the link down and the lock free for others.
func (l *Link) StepAside(during func()) {
	l.turn <- struct{}{}
	defer l.unlock()
	l.disconnect()
	during()
}

func (l *Link) lock(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *Link) unlock() { <-l.turn }

func (l *Link) disconnect() {
	if l.current != nil {
		l.current.close()
		l.current = nil
	}
}

// session returns the live session, making one if need be.
func (l *Link) session(ctx context.Context) (*session, error) {
	if err := l.lock(ctx); err != nil {
		return nil, err
	}
	defer l.unlock()
	if l.current != nil && l.current.alive.Err() == nil {
		return l.current, nil
	}
	l.disconnect()
	if l.broken.Err() != nil {
		return nil, context.Cause(l.broken)
	}
	var err error
	if l.opts.Dial != nil {
		l.current, err = l.dial()
	} else {
		l.current, err = l.elect(ctx)
	}
	return l.current, err
}

// elect takes the lock and hosts, or joins the process that has it.
func (l *Link) elect(ctx context.Context) (*session, error) {
	lock := flock.New(l.opts.Dir.Lock())
	for deadline := time.Now().Add(patience); ; {
		if ours, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("lock the state folder: %w", err)
		} else if ours {
			return l.host(ctx, lock)
		}
		// Without an endpoint that answers, the holder is on its way up or down.
		at, err := readEndpoint(l.opts.Dir)
		if err == nil {
			var s *session
			s, err = l.join(at)
			if err == nil {
				return s, nil
			}
		}
		if time.Now().After(deadline) {
			if at.PID == 0 {
				return nil, fmt.Errorf("%w (%s)", ErrUnreachable, lock.Path())
			}
			return nil, fmt.Errorf("%w (pid %d; is it stopped?): %w", ErrUnreachable, at.PID, err)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

func (l *Link) host(ctx context.Context, lock *flock.Flock) (*session, error) {
	h, err := startHost(ctx, l.opts, l.fail)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	resign := func() {
		if err := errors.Join(h.stop(), lock.Unlock()); err != nil {
			l.opts.Logger.Warn().Err(err).Msg("could not let go of the state folder cleanly")
		}
	}
	l.opts.Logger.Debug().Str("url", h.server.ClientURL()).Msg("hosting the server")
	return l.open(h.connect, resign)
}

func (l *Link) join(at endpoint) (*session, error) {
	return l.open(func(opts ...nats.Option) (*nats.Conn, error) {
		return nats.Connect(at.URL, append(opts, nats.Token(at.Token), nats.NoReconnect(), nats.PingInterval(pingInterval))...)
	}, func() {})
}

// open makes a session of a new connection. It calls after when the session
// closes, or at once if it fails.
func (l *Link) open(connect func(...nats.Option) (*nats.Conn, error), after func()) (*session, error) {
	alive, lose := context.WithCancel(l.broken)
	conn, err := connect(nats.ClosedHandler(func(*nats.Conn) { lose() }), logTrouble(l.opts.Logger))
	if err != nil {
		lose()
		after()
		return nil, err
	}
	return &session{conn: conn, alive: alive, close: func() { lose(); conn.Close(); after() }}, nil
}

// logTrouble replaces the client's own handler, which prints to stderr.
func logTrouble(logger zerolog.Logger) nats.Option {
	return nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		logger.Debug().Err(err).Msg("trouble on the connection")
	})
}

func (s *session) do(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	return work(ctx, s.conn)
}

// lost reports whether the failure err is to be put down to the host's going
// away. A leaving host's service stops answering just before it hangs up.
func (s *session) lost(err error) bool {
	if _, refused := errors.AsType[*protocol.Refusal](err); refused {
		return false
	}
	select {
	case <-s.alive.Done():
		return true
	case <-time.After(farewell):
		return false
	}
}
