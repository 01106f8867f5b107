package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"
	"golang.org/x/sync/errgroup"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Files are a journal as the embedded server keeps it. The server cuts a file
// off at its first damaged message, whatever follows, so they are read here first.
type Files struct {
	// Streams is the server's folder.
	Streams string
	Factory protocol.Subjects
}

// A message in a block file, in little-endian order:
//
//	length(4) sequence(8) time(8) subject's length(2) subject [header's length(4) header] data checksum(8)
const (
	sequenceAt, subjectLengthAt, subjectAt = 4, 20, 22
	checksumSize                           = 8
	// hasHeader is a bit of the length.
	hasHeader = 1 << 31
)

// readSize fits a processor's cache, where the checksums are much quicker.
const readSize = 256 << 10

// message is a stretch of a block file: one message, or bytes that are none.
type message struct {
	damaged      bool
	header, data []byte
}

// Prepare makes the files fit for a server to open, or fails as [Files.Inspect] does.
func (f Files) Prepare() error {
	if err := f.Inspect(); err != nil {
		return err
	}
	// A server that is killed as it makes the stream can leave its description with no checksum. The
	// next would make it again without writing one, and every later one would pass the stream over.
	stream := filepath.Dir(f.dir())
	if _, err := os.Stat(filepath.Join(stream, "meta.sum")); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.RemoveAll(filepath.Join(stream, "meta.inf"))
}

// Inspect fails with [ErrDamaged] if a server would cut off messages that are
// intact. A last one that a crash has torn is the server's to remove.
func (f Files) Inspect() error {
	if f.flawless() {
		return nil
	}
	var damaged bool
	return f.scan(func(m message) error {
		if damaged && !m.damaged {
			return fmt.Errorf("%w: a record in %s does not match its checksum", ErrDamaged, f.dir())
		}
		damaged = m.damaged
		return nil
	})
}

// flawless checks the blocks side by side, since every command waits for it.
func (f Files) flawless() bool {
	numbers, err := f.blocks()
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for _, number := range numbers {
		checks.Go(func() error {
			return f.scanBlock(number, func(m message) error {
				if m.damaged {
					return ErrDamaged
				}
				return nil
			})
		})
	}
	return checks.Wait() == nil && err == nil
}

func (f Files) dir() string {
	return filepath.Join(f.Streams, "jetstream", "$G", "streams", streamName(f.Factory), "msgs")
}

// scan visits the messages in order. Their bytes are good only until visit returns.
func (f Files) scan(visit func(message) error) error {
	numbers, err := f.blocks()
	if err != nil {
		return err
	}
	for _, number := range numbers {
		if err := f.scanBlock(number, visit); err != nil {
			return err
		}
	}
	return nil
}

// blocks returns the numbers of the block files, in order.
func (f Files) blocks() (numbers []int, _ error) {
	entries, err := os.ReadDir(f.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if name, isBlock := strings.CutSuffix(e.Name(), ".blk"); isBlock {
			if number, err := strconv.Atoi(name); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (f Files) scanBlock(number int, visit func(message) error) error {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", streamName(f.Factory), number))
	sum, err := highwayhash.New64(key[:])
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(f.dir(), fmt.Sprint(number, ".blk")))
	if err != nil {
		return err
	}
	defer file.Close()

	var m message
	block := bufio.NewScanner(file)
	block.Buffer(make([]byte, readSize), math.MaxInt)
	block.Split(func(rest []byte, atEOF bool) (size int, token []byte, _ error) {
		m, size = parseMessage(rest, sum)
		switch {
		case !m.damaged:
			return size, rest[:size], nil
		case !atEOF || len(rest) == 0:
			return 0, nil, nil
		}
		// Its length cannot be trusted, so the next one is found by its subject.
		size = len(rest)
		if i := bytes.Index(rest[min(subjectAt+1, size):], []byte(f.Factory.Journal())); i >= 0 {
			size = i + 1
		}
		return size, rest[:size], nil
	})
	for block.Scan() {
		// One with no data is a note of the server's own.
		if m.damaged || len(m.data) > 0 {
			if err := visit(m); err != nil {
				return err
			}
		}
	}
	return block.Err()
}

// parseMessage reads the message that b starts with.
func parseMessage(b []byte, sum hash.Hash) (m message, size int) {
	le, damaged := binary.LittleEndian, message{damaged: true}
	if len(b) < subjectAt {
		return damaged, 0
	}
	length, subjectEnd := le.Uint32(b), subjectAt+int(le.Uint16(b[subjectLengthAt:]))
	size = int(length &^ hasHeader)
	if size > len(b) || size < subjectEnd+checksumSize {
		return damaged, 0
	}
	m.data = b[subjectEnd : size-checksumSize]
	if length&hasHeader != 0 {
		if len(m.data) < 4 || int(le.Uint32(m.data)) > len(m.data)-4 {
			return damaged, 0
		}
		end := 4 + le.Uint32(m.data)
		// The checksum does not cover the header's length.
		m.header, m.data = m.data[4:end], m.data[end:]
		if !bytes.HasSuffix(m.header, []byte("\r\n\r\n")) {
			return damaged, 0
		}
	}
	sum.Reset()
	for _, part := range [][]byte{b[sequenceAt:subjectLengthAt], b[subjectAt:subjectEnd], m.header, m.data} {
		sum.Write(part)
	}
	if !bytes.Equal(sum.Sum(nil), b[size-checksumSize:size]) {
		return damaged, 0
	}
	return m, size
}
