package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const syncAdvice = "set jetstream { sync_interval: always } on every node, or a power cut loses what was acknowledged"

func (remote) describeStore(context.Context) (string, error) { return "this host's copies", nil }

func (r remote) diagnose(ctx context.Context) (findings []Finding) {
	err := r.Client.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		reached := Finding{Subject: "cluster", Detail: fmt.Sprintf("%s, NATS %s", cluster.Public(conn.ConnectedUrl()), conn.ConnectedServerVersion())}
		if cluster.Replicas(conn) == 1 {
			reached.Advice = "it is a single server; run three, so that the journal survives the loss of one"
		}
		always, err := cluster.Syncing(ctx, conn)
		findings = []Finding{reached, diagnoseSync(always), r.diagnoseRouter(ctx, conn)}
		return err
	})
	if err != nil {
		return []Finding{{"cluster", err.Error(), true, "check the address and the credentials"}}
	}
	return findings
}

func diagnoseSync(always map[string]bool) Finding {
	lazy := slices.DeleteFunc(slices.Sorted(maps.Keys(always)), func(server string) bool { return always[server] })
	switch {
	case len(always) == 0:
		return Finding{Subject: "sync", Detail: "the servers tell only a user of the system account", Advice: syncAdvice}
	case len(lazy) > 0:
		return Finding{"sync", "not every write is synced on " + text.List(lazy), true, syncAdvice}
	default:
		return Finding{Subject: "sync", Detail: "every write is synced on " + text.Count(len(always), "server")}
	}
}

func (r remote) diagnoseRouter(ctx context.Context, conn *nats.Conn) Finding {
	err := r.Client.Call(ctx, conn, protocol.Request{Sync: &protocol.Sync{}}, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		err = errors.New("none is running")
	}
	if err != nil {
		return Finding{"Router", err.Error(), true, "start one with factory serve"}
	}
	return Finding{Subject: "Router", Detail: fmt.Sprint("it answers for the factory ", r.Client.Subjects)}
}
