package cluster

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns a connection to a new server that listens on no port.
func connect(t *testing.T) *nats.Conn {
	s, err := server.NewServer(&server.Options{DontListen: true, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(testkit.Patience) {
		t.Fatal("the server did not start")
	}
	conn, err := nats.Connect("", nats.InProcessServer(s))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestCredentialsAreKeptOut(t *testing.T) {
	if got := Public("nats://me:p@ss@a:4222,token@b,tls://c"); got != "nats://a:4222,b,tls://c" {
		t.Errorf("got %q", got)
	}
	env := []string{"NATS_TOKEN=x", "NATS_TIMEOUT=1", "RALPH_NATS_URL=x", "URL=y"}
	if got := Private(env); !slices.Equal(got, []string{"NATS_TIMEOUT=1", "URL=y"}) || env[0] != "NATS_TOKEN=x" {
		t.Errorf("got %q of %q", got, env)
	}
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{"my_team-2": true, "": false, "a.b": false, "a>": false, "a\n": false, strings.Repeat("a", 65): false} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestFiles(t *testing.T) {
	ctx, conn := t.Context(), connect(t)
	files := &Files{Factory: "f", Do: func(ctx context.Context, work func(context.Context, *nats.Conn) error) error { return work(ctx, conn) }}
	get := func(name string) (content []byte, err error) {
		err = files.Get(ctx, name, func(r io.Reader) (err error) {
			content, err = io.ReadAll(r)
			return err
		})
		return content, err
	}
	var digests []string
	for _, content := range []string{"old", "new"} {
		must(t, files.Put(ctx, "kept", strings.NewReader(content)))
		digest, err := files.Digest(ctx, "kept")
		must(t, err)
		digests = append(digests, digest)
	}
	must(t, files.Put(ctx, "gone", strings.NewReader("x")))
	must(t, files.Remove(ctx, func(name string) bool { return name == "gone" }))

	if content, err := get("kept"); string(content) != "new" || digests[0] == digests[1] {
		t.Errorf("got %q, %v, with digests %q", content, err, digests)
	}
	if _, err := get("gone"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a removed file gave %v", err)
	}
	if digest, err := files.Digest(ctx, "gone"); digest != "" || err != nil {
		t.Errorf("a removed file has the digest %q, %v", digest, err)
	}
}

func TestOneCandidateLeadsAtATime(t *testing.T) {
	conn := connect(t)
	first, second := &Candidate{Factory: "f", ID: "first"}, &Candidate{Factory: "f", ID: "second"}
	led := errors.New("led")
	lead := func(context.Context, func() bool) error { return led }
	_ = first.Lead(t.Context(), conn, func(ctx context.Context, _ func() bool) error {
		briefly, cancel := context.WithTimeout(ctx, 2*lookEvery)
		defer cancel()
		if err := second.Lead(briefly, conn, lead); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside a leader: %v", err)
		}
		return nil
	})
	if first.holder != "" || first.revision == 0 {
		t.Errorf("the lease is left with %q at revision %d", first.holder, first.revision)
	}
	if err := second.Lead(t.Context(), conn, lead); !errors.Is(err, led) {
		t.Errorf("after the leader has left: %v", err)
	}
}

func TestADeposedLeaderIsStopped(t *testing.T) {
	conn := connect(t)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	err := (&Candidate{Factory: "f", ID: "leader"}).Lead(ctx, conn, func(ctx context.Context, _ func() bool) error {
		if err := Depose(ctx, conn, "f"); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, ErrDeposed) {
		t.Errorf("got %v", err)
	}
}
