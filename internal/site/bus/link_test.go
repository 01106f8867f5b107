package bus

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

func newStore(t *testing.T) store.Dir {
	dir := store.Dir(t.TempDir())
	must(t, dir.Create())
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// naming returns a service that answers every request on "who" with name.
func naming(name string) Service {
	return func(_ context.Context, conn *nats.Conn) (func(context.Context) error, error) {
		_, err := conn.Subscribe("who", func(m *nats.Msg) { _ = m.Respond([]byte(name)) })
		return func(ctx context.Context) error { <-ctx.Done(); return nil }, errors.Join(err, conn.Flush())
	}
}

func expectHost(t *testing.T, link *Link, want string) {
	t.Helper()
	must(t, link.Do(t.Context(), func(ctx context.Context, conn *nats.Conn) error {
		reply, err := conn.RequestWithContext(ctx, "who", nil)
		if err == nil && string(reply.Data) != want {
			t.Errorf("%s hosts, want %s", reply.Data, want)
		}
		return err
	}))
}

func TestTheServiceMovesWithTheLock(t *testing.T) {
	dir := newStore(t)
	first, second := New(Options{Dir: dir, Service: naming("first")}), New(Options{Dir: dir, Service: naming("second")})
	releaseFirst, err := first.Acquire(t.Context())
	must(t, err)
	defer releaseFirst()
	releaseSecond, err := second.Acquire(t.Context())
	must(t, err)
	defer releaseSecond()

	expectHost(t, first, "first")
	expectHost(t, second, "first")
	releaseFirst()
	expectHost(t, second, "second")
	releaseSecond()

	if _, err := os.Stat(dir.Endpoint()); err == nil {
		t.Error("the endpoint outlasts its server")
	}
	unlock, err := Seize(t.Context(), dir)
	must(t, err)
	must(t, unlock())
}

func TestTheServerWantsItsToken(t *testing.T) {
	dir := newStore(t)
	must(t, New(Options{Dir: dir, Service: naming("host")}).Do(t.Context(), func(context.Context, *nats.Conn) error {
		at, err := readEndpoint(dir)
		if err != nil {
			return err
		}
		conn, err := nats.Connect(at.URL)
		conn.Close()
		if !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("without the token: %v", err)
		}
		return nil
	}))
}

func TestAHostThatCannotStartFreesTheLock(t *testing.T) {
	dir, damaged := newStore(t), errors.New("damaged")
	refusing := New(Options{Dir: dir, Service: naming("refusing"), Prepare: func() error { return damaged }})
	if err := refusing.Do(t.Context(), func(context.Context, *nats.Conn) error { return nil }); !errors.Is(err, damaged) {
		t.Errorf("got %v", err)
	}
	expectHost(t, New(Options{Dir: dir, Service: naming("next")}), "next")
}
