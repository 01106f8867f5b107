package router

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/routing"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// The released wire shapes are written out here as text, so that no change to a type can move them.
const (
	releasedRequest = `{"By":"me","Submit":{"Worker":"old","Pipelines":[{"ID":"p","Definition":{"workflow":{"name":"w","steps":[{"id":"a","run":"x"}]}}}]}}`
	releasedHello   = `{"Worker":"old","Slots":8}`
)

// wire is a running Router of a cluster, and a connection to it.
type wire struct {
	t    *testing.T
	conn *nats.Conn
	protocol.Subjects
}

func newWire(t *testing.T) wire {
	t.Helper()
	link := bus.New(bus.Options{Dir: store.Dir(t.TempDir()), Service: func(ctx context.Context, conn *nats.Conn) (func(context.Context) error, error) {
		r, err := New(ctx, routing.Options{Conn: conn, Factory: "test", Cache: &journal.Cache{}, Leads: func() bool { return true }})
		if err != nil {
			return nil, err
		}
		return r.Run, nil
	}})
	release, err := link.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	w := wire{t: t, Subjects: "test"}
	w.must(link.Do(t.Context(), func(_ context.Context, conn *nats.Conn) error { w.conn = conn; return nil }))
	return w
}

func (w wire) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w wire) sync() (synced protocol.Synced) {
	w.t.Helper()
	w.must(w.Ask(w.t.Context(), w.conn, protocol.Request{Sync: &protocol.Sync{}}, &synced))
	return synced
}

func sealed(version int, message string) []byte {
	return fmt.Appendf(nil, `{"v":%d,"message":%s}`, version, message)
}

func TestRequestsOfOtherReleasesAreRefusedWithAdvice(t *testing.T) {
	w := newWire(t)
	const olderRouter = "the running factory is of an older release"
	for name, c := range map[string]struct {
		request []byte
		advice  string
	}{
		"the first release":     {[]byte(releasedRequest), "this command is of an older release (protocol 1)"},
		"a later version":       {sealed(99, `"of another shape"`), olderRouter},
		"a later request":       {sealed(protocol.Version, `{"Teleport":{}}`), olderRouter},
		"a later key of a step": {sealed(protocol.Version, strings.Replace(releasedRequest, `"run"`, `"audit":true,"run"`, 1)), `"audit"`},
		"a later key beside it": {sealed(protocol.Version, strings.Replace(releasedRequest, `"workflow"`, `"audit":true,"workflow"`, 1)), `"audit"`},
		"a later key in a reload": {
			sealed(protocol.Version, `{"Answer":{"Pipeline":"p","Reload":{"workflow":{"steps":[{"id":"a","audit":true}]}}}}`), `"audit"`,
		},
	} {
		msg, err := w.conn.RequestWithContext(t.Context(), w.Requests(), c.request)
		w.must(err)
		var reply struct{ Refusal struct{ Message string } } // As the first release reads it.
		w.must(json.Unmarshal(msg.Data, &reply))
		if got := reply.Refusal.Message; !strings.Contains(got, c.advice) || !strings.Contains(got, "upgrade") {
			t.Errorf("%s: got %s", name, msg.Data)
		}
	}
	if seq := w.sync().Seq; seq != 0 {
		t.Errorf("%d events were stored", seq)
	}
}

func TestOnlyWorkersOfThisVersionAreOfferedWork(t *testing.T) {
	w := newWire(t)
	for _, hello := range [][]byte{
		[]byte(releasedHello), sealed(99, releasedHello), sealed(protocol.Version, `{"Worker":"new","Slots":1,"Offer":{"Host":"new"}}`),
	} {
		w.must(w.conn.Publish(w.Hellos(), hello))
	}
	if offers := w.sync().Offers; len(offers) != 1 || offers[0].Host != "new" {
		t.Errorf("got %+v", offers)
	}
}

func TestFirstReleasesWorkerLearnsWhy(t *testing.T) {
	w := newWire(t)
	orders, err := w.conn.SubscribeSync(w.Work("old"))
	w.must(err)
	w.must(w.conn.Publish(w.Hellos(), []byte(releasedHello)))
	msg, err := orders.NextMsg(testkit.Patience)
	w.must(err)
	var order struct{ Start *struct{ Since time.Time } } // That worker logs the error, and drops the order.
	if err := json.Unmarshal(msg.Data, &order); err == nil || !strings.Contains(err.Error(), "upgrade the worker") {
		t.Errorf("it would log %v", err)
	}
}

func TestResultWithALaterKeyIsNoSuccess(t *testing.T) {
	w := newWire(t)
	w.must(w.conn.Publish(w.Hellos(), sealed(protocol.Version, releasedHello)))
	_, err := w.conn.RequestWithContext(t.Context(), w.Requests(), sealed(protocol.Version, releasedRequest))
	w.must(err)
	done := `{"Worker":"old","Job":{"Pipeline":"p","Step":"a","Number":1},"Result":{"doubts":["x"]}}`
	w.must(w.conn.Publish(w.Completed("p"), sealed(protocol.Version, done)))
	seq := w.sync().Seq
	var state fold.State
	_, err = new(journal.Cache).Replay(t.Context(), w.conn, w.Subjects, &state)
	w.must(err)
	if asks := state.Pipeline("p").OpenAsks(); state.Seq != seq || len(asks) != 1 || !strings.Contains(asks[0].Text, "upgrade") {
		t.Errorf("%d of %d events, and the Asks %+v", state.Seq, seq, asks)
	}
}

func TestFirstReleasesRouterIsToBeUpgraded(t *testing.T) {
	w := newWire(t)
	old := protocol.Subjects("old")
	_, err := w.conn.Subscribe(old.Requests(), func(msg *nats.Msg) {
		_ = msg.Respond([]byte(`{"Refusal":{"Ground":"not possible now","Message":"the running factory does not know this request"}}`))
	})
	w.must(err)
	ctx, stop := context.WithTimeout(t.Context(), testkit.Patience)
	defer stop()
	old.WatchVersion(ctx, w.conn, func(warning error) { err = warning; stop() })
	if !errors.Is(err, protocol.ErrVersion) || !strings.Contains(err.Error(), "the running factory is of an older release (protocol 1)") {
		t.Errorf("got %v", err)
	}
}

// The first release's worker finds an empty job in an envelope, and nothing wrong with its evidence.
func TestFirstReleasesVerdictIsNotBelieved(t *testing.T) {
	w := newWire(t)
	_, err := w.conn.Subscribe(w.Checks("old"), func(msg *nats.Msg) { _ = msg.Respond([]byte(`{"Problem":""}`)) })
	w.must(err)
	err = protocol.Call(t.Context(), w.conn, w.Checks("old"), protocol.Job{}, new(protocol.Verdict))
	if !errors.Is(err, protocol.ErrVersion) || !strings.Contains(err.Error(), "upgrade the worker") {
		t.Errorf("got %v", err)
	}
}
