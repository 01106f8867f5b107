package notify

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
)

// ErrChanged is a Save that has lost a race.
var ErrChanged = errors.New("the value has changed")

// Store keeps values durably, for all of a factory's processes.
type Store interface {
	// Load returns the revision 0 for a key that has no value.
	Load(ctx context.Context, key string) (value []byte, revision uint64, err error)
	// Save fails with [ErrChanged] unless the key is still at that revision.
	Save(ctx context.Context, key string, value []byte, revision uint64) error
}

// Bucket is a Store in a JetStream key-value bucket, which is made on first use.
type Bucket struct {
	// Factory is the factory's name.
	Factory string
	// Do calls work with a connection, and again with the next if that is lost.
	Do func(ctx context.Context, work func(context.Context, *nats.Conn) error) error
}

func (b Bucket) with(ctx context.Context, work func(context.Context, jetstream.KeyValue) error) error {
	return b.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		js, err := jetstream.New(conn)
		if err != nil {
			return err
		}
		name := "RALPH_" + b.Factory + "_NOTIFY"
		kv, err := js.KeyValue(ctx, name)
		if cluster.Absent(err) {
			kv, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: cluster.Replicas(conn)})
		}
		if err != nil {
			return err
		}
		return work(ctx, kv)
	})
}

// Load implements Store.
func (b Bucket) Load(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	err = b.with(ctx, func(ctx context.Context, kv jetstream.KeyValue) error {
		entry, err := kv.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		} else if err == nil {
			value, revision = entry.Value(), entry.Revision()
		}
		return err
	})
	return value, revision, err
}

// Save implements Store.
func (b Bucket) Save(ctx context.Context, key string, value []byte, revision uint64) error {
	var changed bool // Do would take an error for a sign that the connection is going.
	err := b.with(ctx, func(ctx context.Context, kv jetstream.KeyValue) error {
		_, err := kv.Update(ctx, key, value, revision)
		changed = errors.Is(err, jetstream.ErrKeyExists)
		if changed {
			return nil
		}
		return err
	})
	if changed {
		return ErrChanged
	}
	return err
}
