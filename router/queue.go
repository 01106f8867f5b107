package router

import (
	"container/list"
	"iter"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
)

// enqueue puts p in line for one of w's slots, unless it is in line. Among themselves, tasks keep their order of priority.
func (w *worker) enqueue(p *fold.Pipeline) {
	s := w.drives[p]
	if s.queued != nil {
		return
	}
	s.line = &w.queue
	if p.Task != nil && p.Jobs == 0 {
		s.line = &w.unbegun
	}
	yields := func(e *list.Element) bool {
		other := e.Value.(*fold.Pipeline)
		return p.Task != nil && other.Task != nil && w.drives[other].ordinal > s.ordinal
	}
	ahead := s.line.Back()
	if front := s.line.Front(); front != nil && s.line == &w.unbegun && yields(front) {
		ahead = nil // An urgent task that has been unblocked need not pass the others one by one.
	}
	for ahead != nil && yields(ahead) {
		ahead = ahead.Prev()
	}
	if ahead == nil {
		s.queued = s.line.PushFront(p)
	} else {
		s.queued = s.line.InsertAfter(p, ahead)
	}
}

func (w *worker) dequeue(p *fold.Pipeline) {
	if s := w.drives[p]; s.queued != nil {
		s.line.Remove(s.queued)
		s.queued = nil
	}
}

// waiting yields the pipelines of some lines, each of which may be taken out of its line meanwhile.
func waiting(lines ...*list.List) iter.Seq[*fold.Pipeline] {
	return func(yield func(*fold.Pipeline) bool) {
		for _, line := range lines {
			for e := line.Front(); e != nil; {
				p := e.Value.(*fold.Pipeline)
				e = e.Next()
				if !yield(p) {
					return
				}
			}
		}
	}
}
