package workflows

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// graph is the steps that have an id of their own.
type graph struct {
	ids  []string
	byID map[string]*draft
	// follows contains the pairs of a step and an ancestor that have been found so far.
	follows map[[2]string]bool
}

// link fills in each step's Needs, and notes duplicate ids, unknown needs and cycles.
func (d *decoder) link(steps []*draft) graph {
	g := graph{byID: map[string]*draft{}, follows: map[[2]string]bool{}}
	for _, s := range steps {
		if first := g.byID[s.ID]; first != nil {
			d.fail(s.id, "duplicate step id %q; the first is on line %d", s.ID, first.id.Line)
		} else if s.ID != "" {
			g.byID[s.ID] = s
			g.ids = append(g.ids, s.ID)
		}
	}
	for i, s := range steps {
		if s.implied && i > 0 && steps[i-1].ID != "" {
			s.Needs = []string{steps[i-1].ID}
		}
		for _, need := range s.needs {
			if g.byID[need.value] == nil {
				d.fail(need.node, "unknown step %q in needs%s", need.value, d.suggest(need.value, g.ids))
			} else if !slices.Contains(s.Needs, need.value) {
				s.Needs = append(s.Needs, need.value)
			}
		}
	}
	d.checkCycles(g)
	return g
}

func (d *decoder) checkCycles(g graph) {
	const onPath, cleared = 1, 2
	var (
		marks = map[string]int{}
		path  []string
		visit func(id string)
	)
	visit = func(id string) {
		switch marks[id] {
		case onPath:
			d.failCycle(g, path[slices.Index(path, id):])
		case cleared:
		default:
			marks[id], path = onPath, append(path, id)
			for _, need := range g.byID[id].Needs {
				visit(need)
			}
			marks[id], path = cleared, path[:len(path)-1]
		}
	}
	for _, id := range g.ids {
		visit(id)
	}
}

func (d *decoder) failCycle(g graph, cycle []string) {
	message := "cycle: " + text.Head(strings.Join(cycle, " needs "), 500) + " needs " + cycle[0]
	if slices.ContainsFunc(cycle, func(id string) bool { return g.byID[id].implied }) {
		message += ` (a step without "needs" follows the one above it)`
	}
	d.fail(g.byID[cycle[0]].id, "%s", message)
}

// precedes reports whether s needs the step id, directly or through others.
func (g graph) precedes(id string, s *draft) bool {
	seen := map[string]bool{}
	for queue := slices.Clone(s.Needs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; next == id || g.follows[[2]string{next, id}] {
			g.follows[[2]string{s.ID, id}] = true
			return true
		} else if !seen[next] {
			seen[next] = true
			queue = append(queue, g.byID[next].Needs...)
		}
	}
	return false
}
