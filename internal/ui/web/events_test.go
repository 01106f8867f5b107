package web

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
)

// listen opens the stream. Its function reads up to an event of some type, checks
// that none is missing or repeated since the stream's first id, and returns the last id.
func (s *site) listen(query string, headers ...string) (first int, until func(beads.EventType) int) {
	s.t.Helper()
	response := s.open(http.MethodGet, "/api/v1/events"+query, "", headers...)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	next := func(field string) string {
		for lines.Scan() {
			if value, ok := strings.CutPrefix(lines.Text(), field+": "); ok {
				return value
			}
		}
		s.t.Fatalf("the stream ended: %v", lines.Err())
		return ""
	}
	seq := decode[int](s.t, next("id"))
	return seq, func(last beads.EventType) int {
		for {
			id, event := decode[int](s.t, next("id")), decode[struct {
				Seq  int
				Type beads.EventType
			}](s.t, next("data"))
			seq++
			if id != seq || event.Seq != seq {
				s.t.Fatalf("event %d came with id %d in place %d", event.Seq, id, seq)
			}
			if event.Type == last {
				return seq
			}
		}
	}
}

func TestEventsResume(t *testing.T) {
	s := newSite(t)
	_, until := s.listen("")
	id := s.run("w", stuck)
	asked := until(beads.LadderHandoff)

	// From the feed, and after a restart from the journal.
	for range 2 {
		if first, _ := s.listen(""); first != asked {
			t.Errorf("a new stream starts after %d, not %d", first, asked)
		}
		first, until := s.listen("?after=0", "Last-Event-ID: 2")
		if last := until(beads.LadderHandoff); first != 2 || last != asked {
			t.Errorf("resumed with %d to %d, want 2 to %d", first, last, asked)
		}
		s.restart()
	}

	_, until = s.listen("?after=0")
	s.call(http.StatusOK, http.MethodPost, "/api/v1/asks/"+id+"/answer", `{"action": "skip"}`)
	until(beads.PipelineCompleted)
}

func TestFeedIsBounded(t *testing.T) {
	f := newFeed()
	f.start(10)
	const last = 10 + 5*feedSize
	for seq := uint64(11); seq <= last; seq++ {
		f.add(factory.Event{Seq: seq})
	}
	if events, _, complete := f.after(last - feedSize); !complete || len(events) != feedSize || events[0].Seq != last-feedSize+1 {
		t.Errorf("got %d recent events, with no gap: %v", len(events), complete)
	}
	if _, _, complete := f.after(last - 2*feedSize - 1); complete {
		t.Error("old events are still kept")
	}
	if events, _, complete := f.after(last + 1); !complete || len(events) > 0 {
		t.Error("a client that is ahead must wait")
	}
}
