package cluster

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
)

// Syncing asks the servers whether each syncs every write, and returns their
// answers by name. They answer only a user who may send system requests.
func Syncing(ctx context.Context, conn *nats.Conn) (map[string]bool, error) {
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // It fails only if the connection is gone.
	if err := conn.PublishRequest("$SYS.REQ.SERVER.PING.JSZ", inbox.Subject, nil); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	always := map[string]bool{}
	for {
		msg, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return always, nil // All that will answer have.
		}
		var reply struct {
			Server struct{ Name string }
			Data   struct {
				Config struct {
					SyncAlways bool `json:"sync_always"`
				}
			}
		}
		if json.Unmarshal(msg.Data, &reply) == nil && reply.Server.Name != "" {
			always[reply.Server.Name] = reply.Data.Config.SyncAlways
		}
	}
}
