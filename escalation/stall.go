package escalation

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation/internal/logline"
)

// stallLines is how many distinct lines mark a place. One would not do, as it may be just "done".
const stallLines = 3

// stall compares outputs by where they stopped.
type stall struct {
	steps   []logline.Line // the last distinct lines that tell of work
	passing []logline.Line // a meter that came after them
	waits   []logline.Line // what was waited for since
}

func (s *stall) add(l logline.Line) {
	if l.Crash { // "Terminated" follows every stall
		return
	}
	switch l.Kind {
	case logline.Decoration:
	case logline.Waiting:
		s.waits = keepLast(s.waits, l)
	case logline.Progress:
		s.passing, s.waits = append(s.passing[:0], l), nil
	default:
		if !slices.ContainsFunc(s.steps, alike(l)) { // else it goes round in a loop
			s.passing, s.waits = nil, nil
		}
		s.steps = keepLast(s.steps, l)
	}
}

func (s *stall) result() *lineSet {
	var place lineSet
	named := make(map[string]bool)
	for _, l := range slices.Concat(s.steps, s.passing, s.waits) {
		news := l.Kind != logline.Waiting // "still waiting" names nothing new
		for _, subject := range l.Subjects() {
			news = news || !named[subject]
			named[subject] = true
		}
		if news {
			place.add(l.Essence, l.Kind)
		}
	}
	return &place
}

func keepLast(lines []logline.Line, l logline.Line) []logline.Line {
	lines = append(slices.DeleteFunc(lines, alike(l)), l)
	return slices.Delete(lines, 0, max(0, len(lines)-stallLines))
}

func alike(l logline.Line) func(logline.Line) bool {
	return func(other logline.Line) bool { return other.Essence == l.Essence }
}
