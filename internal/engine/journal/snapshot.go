package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// snapshot is what a [Cache] holds: the journal up to some message, sorted by
// pipeline. Its file is the head as a gob, then each pipeline's events as
// compressed JSON, then a checksum of both.
type snapshot struct {
	head
	// packed holds the events by pipeline, and loose those that are yet to join them.
	packed map[string][]byte
	loose  map[string][]beads.Event
}

type head struct {
	Build uint32
	// After is the stream's number for the last message, Stored its time, and Bytes the stream's size then.
	After   uint64
	Stored  time.Time
	Bytes   uint64
	Summary fold.Summary
	// Sizes are those of the packed events of the summary's pipelines.
	Sizes []int
}

// build tells this program from others, whose fold or summary may differ.
var build = sync.OnceValue(func() uint32 {
	var id []byte
	if info, ok := debug.ReadBuildInfo(); ok {
		id = []byte(info.String())
	}
	// That is the same for all builds from an edited checkout.
	path, _ := os.Executable()
	if file, err := os.Stat(path); err == nil {
		id = fmt.Append(id, file.Size(), file.ModTime().UnixNano())
	}
	return checksum(id)
})

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// cursor returns the place in the journal that the snapshot stands for.
func (s *snapshot) cursor() Cursor { return Cursor{s.After, s.Stored} }

// restore returns the state at that place. It shares nothing with s that a fold changes.
func (s *snapshot) restore() (*fold.State, error) {
	sum := s.Summary
	sum.Holds, sum.Fixes, sum.Charges = maps.Clone(sum.Holds), maps.Clone(sum.Fixes), slices.Clone(sum.Charges)
	return sum.Restore(s.events)
}

func readSnapshot(path string) (*snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(data) - 4
	if end < 0 || checksum(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errors.New("it is damaged")
	}
	s, rest := &snapshot{}, bytes.NewBuffer(data[:end])
	if err := gob.NewDecoder(rest).Decode(&s.head); err != nil || s.Build != build() {
		return nil, errors.New("another build has written it")
	}
	s.packed = make(map[string][]byte, len(s.Sizes))
	for i, size := range s.Sizes {
		s.packed[s.Summary.Pipelines[i].ID] = rest.Next(size)
	}
	return s, nil
}

// write does not sync: what a power cut leaves fails its checksum.
func (s *snapshot) write(path string) error {
	s.Build, s.Sizes = build(), nil
	parts := [][]byte{nil}
	for _, p := range s.Summary.Pipelines {
		if err := s.pack(p.ID); err != nil {
			return err
		}
		s.Sizes, parts = append(s.Sizes, len(s.packed[p.ID])), append(parts, s.packed[p.ID])
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(s.head); err != nil {
		return err
	}
	parts[0] = encoded.Bytes()
	data := slices.Concat(parts...)
	return store.WriteFile(path, binary.BigEndian.AppendUint32(data, checksum(data)))
}

// add takes the next commit.
func (s *snapshot) add(events []beads.Event) error {
	if s.loose == nil {
		s.loose = map[string][]beads.Event{}
	}
	for _, e := range events {
		s.loose[e.Pipeline] = append(s.loose[e.Pipeline], e)
		if e.Type == beads.PipelineCompleted || e.Type == beads.PipelineAborted {
			if err := s.pack(e.Pipeline); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *snapshot) pack(pipeline string) error {
	if len(s.loose[pipeline]) == 0 {
		return nil
	}
	earlier, err := s.events(pipeline)
	if err != nil {
		return err
	}
	data, err := json.Marshal(append(earlier, s.loose[pipeline]...))
	if err != nil {
		return err
	}
	if s.packed == nil {
		s.packed = map[string][]byte{}
	}
	s.packed[pipeline] = bytes.Clone(s2.EncodeBetter(nil, data)) // Its buffer is as large as its input.
	delete(s.loose, pipeline)
	return nil
}

// events returns the packed events of a pipeline.
func (s *snapshot) events(pipeline string) (events []beads.Event, err error) {
	if s.packed[pipeline] == nil {
		return nil, nil
	}
	data, err := s2.Decode(nil, s.packed[pipeline])
	if err == nil {
		err = json.Unmarshal(data, &events)
	}
	return events, err
}
