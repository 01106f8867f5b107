package cluster

import (
	"context"

	"github.com/nats-io/nats.go"
)

// Depose frees a factory's lease. Its leader finds out when it next renews, and
// whoever leads after that starts from the journal as it then is.
func Depose(ctx context.Context, conn *nats.Conn, factory string) error {
	bucket, err := (&Candidate{Factory: factory}).bucket(ctx, conn)
	if err == nil {
		_, err = bucket.Put(ctx, leaseKey, nil)
	}
	return err
}
