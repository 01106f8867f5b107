package cluster

import (
	"context"

	"github.com/nats-io/nats.go"
)

// Depose takes a factory's lease from its leader, who finds out when it next
// renews. The lease is left to go stale and not freed, so that the next leader,
// who starts from the journal as it then is, never answers beside the old one.
func Depose(ctx context.Context, conn *nats.Conn, factory string) error {
	bucket, err := (&Candidate{Factory: factory}).bucket(ctx, conn)
	if err == nil {
		_, err = bucket.Put(ctx, leaseKey, []byte("nobody"))
	}
	return err
}
