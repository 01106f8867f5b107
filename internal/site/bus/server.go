package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

const startTimeout = time.Minute

// endpoint tells other processes how to reach the server. It is in a file that
// only the store's owner can read.
type endpoint struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

func readEndpoint(dir store.Dir) (endpoint, error) {
	var e endpoint
	data, err := os.ReadFile(dir.Endpoint())
	if err != nil {
		return e, err
	}
	return e, json.Unmarshal(data, &e)
}

func removeEndpoint(dir store.Dir) error {
	if err := os.Remove(dir.Endpoint()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// host is the embedded server, and the service on it. Its creator holds the
// store's lock: two servers on one folder lose each other's writes.
type host struct {
	dir    store.Dir
	server *server.Server
	token  string
	// disk ends, with the cause, when the server has failed to write.
	disk context.Context
	// quit ends the service and waits for it.
	quit func()
}

// startHost calls failed if the service ends by itself.
func startHost(ctx context.Context, opts Options, failed func(error)) (_ *host, err error) {
	if err := errors.Join(removeEndpoint(opts.Dir), opts.Dir.Settle()); err != nil {
		return nil, err
	}
	if opts.Prepare != nil {
		if err := opts.Prepare(); err != nil {
			return nil, err
		}
	}
	h := &host{dir: opts.Dir, token: rand.Text(), quit: func() {}}
	h.server, err = server.NewServer(&server.Options{
		Host:          "127.0.0.1",
		Port:          server.RANDOM_PORT,
		Authorization: h.token,
		JetStream:     true,
		StoreDir:      opts.Dir.Streams(),
		// The default syncs every two minutes, and a power cut would lose
		// commits that were acknowledged.
		SyncAlways: true,
		NoSigs:     true,
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, h.stop())
		}
	}()
	if err := h.listen(opts.Logger); err != nil {
		return nil, fmt.Errorf("start the embedded server on the state folder %s: %w", opts.Dir, err)
	}
	if err := h.serve(ctx, opts, failed); err != nil {
		return nil, err
	}
	// Only now may others come, so that they always find the service.
	address, err := json.Marshal(endpoint{h.server.ClientURL(), h.token, os.Getpid()})
	if err != nil {
		return nil, err
	}
	return h, store.WriteFile(opts.Dir.Endpoint(), address)
}

func (h *host) listen(logger zerolog.Logger) error {
	log := &serverLog{logger: logger, fatal: make(chan error, 1)}
	h.disk, log.unwritable = context.WithCancelCause(context.Background())
	h.server.SetLogger(log, false, false)
	h.server.Start()
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		select {
		case err := <-log.fatal:
			return err
		default:
		}
		// ReadyForConnections would do, but it polls only every 25 ms.
		if h.server.Addr() != nil {
			return nil
		}
	}
	return errors.New("it did not come up")
}

func (h *host) serve(ctx context.Context, opts Options, failed func(error)) error {
	conn, err := h.connect(logTrouble(opts.Logger))
	if err != nil {
		return err
	}
	// The server never answers a write that failed, so whoever waits for it is cut off.
	context.AfterFunc(h.disk, func() { failed(context.Cause(h.disk)); conn.Close() })
	run, err := opts.Service(ctx, conn)
	if err != nil {
		conn.Close()
		return cmp.Or(context.Cause(h.disk), err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	h.quit = func() { cancel(); <-done }
	go func() {
		defer close(done)
		defer conn.Close()
		if err := run(ctx); err != nil {
			failed(err)
		}
	}()
	return nil
}

func (h *host) connect(extra ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(extra, nats.InProcessServer(h.server), nats.Token(h.token), nats.NoReconnect())...)
}

func (h *host) stop() error {
	err := removeEndpoint(h.dir)
	h.quit()
	h.server.Shutdown()
	h.server.WaitForShutdown()
	return err
}
