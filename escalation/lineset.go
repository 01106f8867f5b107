package escalation

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation/internal/logline"
)

const (
	// maxDistinct is how many lines a lineSet can tell apart from their repeats.
	maxDistinct = 1 << 16
	// maxSamples is how many lines of each kind it keeps to show.
	maxSamples = 40
)

// lineSet sums up lines whatever their order. A line that is repeated counts
// once, unless it is a finding. In a set of more than maxDistinct lines, every
// repeat counts.
type lineSet struct {
	counts   map[uint64]int // by hash
	once     uint64         // the sum of the hashes, without repeats
	every    uint64         // and with them
	overflow int            // the lines that found no room in counts

	samples []sample
	sampled [logline.Finding + 1]int
}

type sample struct {
	text string
	kind logline.Kind
	hash uint64
}

func (s *lineSet) add(text string, kind logline.Kind) {
	digest := sha256.Sum256([]byte(text))
	hash := binary.BigEndian.Uint64(digest[:])
	s.every += hash
	count := s.counts[hash]
	if count == 0 && len(s.counts) == maxDistinct {
		s.overflow++
	} else {
		if s.counts == nil {
			s.counts = make(map[uint64]int)
		}
		s.counts[hash]++
	}
	if count == 0 || kind == logline.Finding {
		s.once += hash
	}
	if count == 0 && s.sampled[kind] < maxSamples {
		s.sampled[kind]++
		s.samples = append(s.samples, sample{shorten(text, maxExcerptLine), kind, hash})
	}
}

// merge takes in a set of other lines. Nothing is added afterwards.
func (s *lineSet) merge(other *lineSet) {
	s.once, s.every = s.sum()+other.sum(), s.sum()+other.sum()
	s.overflow += other.overflow
	if s.counts == nil {
		s.counts = other.counts
	} else {
		maps.Copy(s.counts, other.counts)
	}
	s.samples = append(s.samples, other.samples...)
}

func (s *lineSet) sum() uint64 {
	if s.overflow > 0 {
		return s.every
	}
	return s.once
}

// account lists the headline and then the lines, the most telling first, as far as there is room.
func (s *lineSet) account(headline string) []string {
	var out []string
	if headline != "" {
		out = append(out, shorten(headline, maxExcerptLine))
	}
	slices.SortStableFunc(s.samples, func(a, b sample) int { return cmp.Compare(b.kind, a.kind) })
	room, left := maxExcerpt, len(s.counts)+s.overflow
	for _, l := range s.samples {
		if n := s.counts[l.hash]; l.kind == logline.Finding && n > 1 {
			l.text += fmt.Sprintf(" (%d times)", n)
		}
		room -= len(l.text) + 1
		if room < 0 {
			break
		}
		out = append(out, l.text)
		left--
	}
	if left > 0 {
		out = append(out, fmt.Sprintf("… and %d more", left))
	}
	return out
}
