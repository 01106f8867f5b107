package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// patience is how long one answer from JetStream is waited for. Past that, its
// leader has most likely gone, and asking again reaches the next.
const patience = 3 * time.Second

// Files is a factory's object store. It is safe for concurrent use.
type Files struct {
	Factory string
	// Do calls work with a connection, and again if it fails for the cluster's sake.
	Do func(context.Context, func(context.Context, *nats.Conn) error) error

	mu     sync.Mutex
	conn   *nats.Conn
	bucket jetstream.ObjectStore // that of conn
}

// with calls work with the bucket, and with a context that ends when no byte has moved for some time.
func (f *Files) with(ctx context.Context, work func(ctx context.Context, bucket jetstream.ObjectStore, moved func()) error) error {
	missing := false
	err := f.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, time.Hour) // Without a deadline the client sets its own, for the whole transfer.
		defer cancel()
		stall := time.AfterFunc(patience, cancel)
		defer stall.Stop()
		bucket, err := f.open(ctx, conn)
		if err == nil {
			err = work(ctx, bucket, func() { stall.Reset(4 * patience) })
		}
		missing = errors.Is(err, jetstream.ErrObjectNotFound)
		if missing {
			return nil
		}
		return err
	})
	if missing {
		return fs.ErrNotExist
	}
	return err
}

func (f *Files) open(ctx context.Context, conn *nats.Conn) (jetstream.ObjectStore, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn == conn {
		return f.bucket, nil
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	name := "RALPH_" + f.Factory + "_FILES"
	bucket, err := js.ObjectStore(ctx, name)
	if Absent(err) {
		bucket, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: Replicas(conn)})
	}
	if err == nil {
		f.conn, f.bucket = conn, bucket
	}
	return bucket, err
}

// Put stores content under a name, in place of whatever had it.
func (f *Files) Put(ctx context.Context, name string, content io.ReadSeeker) error {
	return describe(name, f.with(ctx, func(ctx context.Context, bucket jetstream.ObjectStore, moved func()) error {
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := bucket.Put(ctx, jetstream.ObjectMeta{Name: name}, watched{content, moved})
		return err
	}))
}

// Get calls read with what is stored under a name, and again from the start if
// the transfer breaks off. The error matches [fs.ErrNotExist] if there is none.
func (f *Files) Get(ctx context.Context, name string, read func(io.Reader) error) error {
	return describe(name, f.with(ctx, func(ctx context.Context, bucket jetstream.ObjectStore, moved func()) error {
		object, err := bucket.Get(ctx, name)
		if err != nil {
			return err
		}
		defer object.Close()                                          //nolint:errcheck // It is only read.
		defer context.AfterFunc(ctx, func() { _ = object.Close() })() // A read that waits does not watch ctx.
		return read(watched{object, moved})
	}))
}

// Digest returns a value that changes with what is stored under a name, or "" if nothing is.
func (f *Files) Digest(ctx context.Context, name string) (digest string, err error) {
	err = f.with(ctx, func(ctx context.Context, bucket jetstream.ObjectStore, _ func()) error {
		info, err := bucket.GetInfo(ctx, name)
		if err == nil {
			digest = info.Digest
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return digest, describe(name, err)
}

// Remove deletes the files whose names are chosen.
func (f *Files) Remove(ctx context.Context, chosen func(name string) bool) error {
	return f.with(ctx, func(ctx context.Context, bucket jetstream.ObjectStore, moved func()) error {
		moved()
		all, err := bucket.List(ctx)
		if errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		for _, object := range all {
			moved()
			if err == nil && chosen(object.Name) {
				err = bucket.Delete(ctx, object.Name)
			}
		}
		return err
	})
}

func describe(name string, err error) error {
	if err != nil {
		return fmt.Errorf("the cluster's file %s: %w", name, err)
	}
	return nil
}

// watched tells of each read that has gone through a buffer's worth since the last.
type watched struct {
	io.Reader
	moved func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n == len(p) { // A small file gets no more time than any other request.
		w.moved()
	}
	return n, err
}
