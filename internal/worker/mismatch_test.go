package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestWorkOfOtherReleasesIsNotDone(t *testing.T) {
	const subjects = protocol.Subjects("test")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	link := bus.New(bus.Options{Dir: store.Dir(t.TempDir()), Service: func(context.Context, *nats.Conn) (func(context.Context) error, error) {
		return func(context.Context) error { return nil }, nil
	}})
	must(link.Do(t.Context(), func(ctx context.Context, conn *nats.Conn) error {
		hellos, err := conn.SubscribeSync(subjects.Hellos())
		must(err)
		completions, err := conn.SubscribeSync(subjects.Completed("p"))
		must(err)
		w := New(Options{ID: "w", Slots: 1, Subjects: subjects, Runner: &Runner{}})
		go w.Serve(ctx, conn) //nolint:errcheck // It ends with the context.
		_, err = hellos.NextMsg(testkit.Patience)
		must(err)

		must(conn.Publish(subjects.Work("w"), []byte(`{"Start":{"ID":{"Pipeline":"p","Number":1}}}`)))
		later := `{"Start":{"ID":{"Pipeline":"p","Number":2},"Step":{"audit":true}}}`
		must(conn.Publish(subjects.Work("w"), fmt.Appendf(nil, `{"v":%d,"message":%s}`, protocol.Version, later)))
		msg, err := completions.NextMsg(testkit.Patience)
		must(err)
		done, err := protocol.Open[protocol.Completion](msg.Data, protocol.Worker, protocol.Router)
		must(err)
		if f := done.Result.Failure; done.Job.Number != 2 || f == nil || f.Type != escalation.Setup || !strings.Contains(f.Error, "upgrade the worker") {
			t.Errorf("the first completion is %s", msg.Data)
		}

		msg, err = conn.RequestWithContext(ctx, subjects.Checks("w"), []byte(`{"ID":{"Pipeline":"p"},"Mode":"check"}`))
		must(err)
		var verdict struct{ Problem string } // As the first release reads it.
		must(json.Unmarshal(msg.Data, &verdict))
		if !strings.Contains(verdict.Problem, "this command is of an older release") {
			t.Errorf("the verdict is %s", msg.Data)
		}
		return nil
	}))
}
