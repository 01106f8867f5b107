package depot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A log is stored in pieces, each named for the offset that it starts at. So a
// reader asks for the piece at the length of its own copy, and never lists.
const (
	logs = "logs"
	// shipEvery is how far behind a follower on another host may be.
	shipEvery = time.Second
	maxPiece  = 4 << 20
)

// Log names one job's log.
type Log struct {
	Pipeline, Step string
	Job            int
}

func (l Log) piece(offset int64) string {
	return fmt.Sprintf("%s/%s/%d/%d", logs, l.Pipeline, l.Job, offset)
}

// Ship stores a log as it grows, until finish is called. That stores the rest.
func (d Depot) Ship(ctx context.Context, log Log) (finish func(context.Context) error) {
	s := &shipper{Depot: d, log: log}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ticks := time.NewTicker(shipEvery)
		defer ticks.Stop()
		for {
			select {
			case <-ticks.C:
				_ = s.ship(ctx) // What is not stored now is tried again.
			case <-ctx.Done():
				return
			}
		}
	}()
	return func(ctx context.Context) error {
		stop()
		<-stopped
		return s.ship(ctx)
	}
}

type shipper struct {
	Depot
	log Log
	// The piece from sent to end may have been stored, and so must keep its length.
	sent, end int64
}

func (s *shipper) ship(ctx context.Context) error {
	f, err := os.Open(s.Store.Log(s.log.Pipeline, s.log.Job, s.log.Step))
	if err != nil {
		return unlessMissing(err)
	}
	defer f.Close()
	info, err := f.Stat()
	for err == nil && s.sent < info.Size() {
		if s.end == s.sent {
			s.end = min(info.Size(), s.sent+maxPiece)
		}
		err = s.Files.Put(ctx, s.log.piece(s.sent), io.NewSectionReader(f, s.sent, s.end-s.sent))
		if err == nil {
			s.sent = s.end
		}
	}
	return err
}

// FetchLog brings this host's copy of a log up to date.
func (d Depot) FetchLog(ctx context.Context, log Log) error {
	path := d.Store.Log(log.Pipeline, log.Job, log.Step)
	for {
		var size int64
		if info, err := os.Stat(path); err == nil {
			size = info.Size()
		}
		var piece []byte
		err := d.Files.Get(ctx, log.piece(size), func(r io.Reader) (err error) {
			piece, err = io.ReadAll(r)
			return err
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil {
			err = writeAt(path, piece, size)
		}
		if err != nil {
			return err
		}
	}
}

// writeAt is harmless when two readers both do it.
func writeAt(path string, data []byte, offset int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Close())
}
