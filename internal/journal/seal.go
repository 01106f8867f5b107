package journal

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ralphfactory/ralph-factory/internal/protocol"
)

// seal pins the bytes of the server's block files, which only ever grow.
// Checking it is some hundred times quicker than reading the events in them.
type seal []sealedBlock

type sealedBlock struct {
	Name string
	Size int64
	Sum  uint32
}

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// blocksDir is where nats-server keeps a stream's messages. If a later one
// keeps them elsewhere, no seal can be made, and there is no cache.
func blocksDir(streams string, factory protocol.Subjects) string {
	return filepath.Join(streams, "jetstream", "$G", "streams", streamName(factory), "msgs")
}

// listBlocks returns a seal that lacks its sums.
func listBlocks(dir string) (seal, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var s seal
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".blk" {
			continue
		}
		info, err := e.Info()
		if err != nil {
			return nil, err
		}
		s = append(s, sealedBlock{Name: e.Name(), Size: info.Size()})
	}
	return s, nil
}

func (s seal) size() (total int64) {
	for _, b := range s {
		total += b.Size
	}
	return total
}

// sum fills in the sums.
func (s seal) sum(dir string) error {
	var g errgroup.Group
	g.SetLimit(4)
	for i := range s {
		g.Go(func() (err error) {
			s[i].Sum, err = sumHead(filepath.Join(dir, s[i].Name), s[i].Size)
			return err
		})
	}
	return g.Wait()
}

// check fails unless every block still begins as it did.
func (s seal) check(dir string) error {
	now := slices.Clone(s)
	if err := now.sum(dir); err != nil {
		return err
	}
	if !slices.Equal(now, s) {
		return fmt.Errorf("the files in %s have changed", dir)
	}
	return nil
}

// sumHead returns the checksum of a file's first bytes.
func sumHead(path string, size int64) (sum uint32, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	for buffer := make([]byte, 64<<10); size > 0; {
		n, err := io.ReadFull(f, buffer[:min(size, int64(len(buffer)))])
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", path, err)
		}
		sum, size = checksum(sum, buffer[:n]), size-int64(n)
	}
	return sum, nil
}
