package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The leader writes the lease's key again and again. A standby that sees the
// key stand still for long enough writes it instead, and leads. Each goes by
// its own clock alone, and the leader gives up before a standby would step in.
const (
	leaseKey   = "leader"
	renewEvery = time.Second
	heldFor    = 4 * time.Second
	staleAfter = 5 * time.Second
	lookEvery  = 250 * time.Millisecond
)

// ErrDeposed is why a leader's work is stopped.
var ErrDeposed = errors.New("the lease could not be renewed")

// Candidate is one process's bid to lead a factory. It keeps what it has seen
// across connections, and is not safe for concurrent use.
type Candidate struct {
	Factory, ID string

	// holder had the lease, at that revision, when it was first seen so.
	holder   string
	revision uint64
	seenAt   time.Time
}

// Lead waits for the lease, and calls work while it has it. Work's context
// ends when the lease is lost, and held reports at any moment whether it still
// holds: a process that wakes from a freeze must ask before it acts.
func (c *Candidate) Lead(ctx context.Context, conn *nats.Conn, work func(ctx context.Context, held func() bool) error) error {
	bucket, err := c.bucket(ctx, conn)
	if err != nil {
		return err
	}
	var until atomic.Pointer[time.Time]
	write := func(ctx context.Context, holder string) error {
		ctx, cancel := context.WithTimeout(ctx, renewEvery)
		defer cancel()
		asked := time.Now()
		revision, err := bucket.Update(ctx, leaseKey, []byte(holder), c.revision)
		if err == nil {
			c.holder, c.revision, c.seenAt = holder, revision, asked
			until.Store(new(asked.Add(heldFor)))
		}
		return err
	}
	for !c.free(ctx, bucket) || write(ctx, c.ID) != nil {
		if err := sleep(ctx, lookEvery); err != nil {
			return err
		}
	}

	held := func() bool { return time.Now().Before(*until.Load()) }
	leading, end := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for pause := renewEvery; sleep(leading, pause) == nil; {
			pause = renewEvery
			if !held() {
				end(ErrDeposed)
			} else if write(context.WithoutCancel(leading), c.ID) != nil {
				c.free(leading, bucket) // The write may have been made, and only its answer lost.
				pause = lookEvery
				if c.holder != c.ID {
					end(ErrDeposed)
				}
			}
		}
	}()
	err = work(leading, held)
	end(err)
	<-renewed
	if held() && c.holder == c.ID {
		_ = write(context.WithoutCancel(ctx), "") // Otherwise a standby waits until the lease is stale.
	}
	return context.Cause(leading)
}

// free looks at the lease, and reports whether it may be taken.
func (c *Candidate) free(ctx context.Context, bucket jetstream.KeyValue) bool {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	entry, err := bucket.Get(ctx, leaseKey)
	if err != nil {
		return errors.Is(err, jetstream.ErrKeyNotFound)
	}
	if entry.Revision() > c.revision { // A replica that lags may give an older one.
		c.revision, c.holder, c.seenAt = entry.Revision(), string(entry.Value()), time.Now()
	}
	return c.holder == "" || c.holder == c.ID || time.Since(c.seenAt) > staleAfter
}

func (c *Candidate) bucket(ctx context.Context, conn *nats.Conn) (jetstream.KeyValue, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	name := "RALPH_" + c.Factory + "_LEASE"
	bucket, err := js.KeyValue(ctx, name)
	if Absent(err) {
		return js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: Replicas(conn)})
	}
	return bucket, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
