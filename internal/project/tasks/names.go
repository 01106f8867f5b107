package tasks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	asciiWord = regexp.MustCompile(`[a-z0-9]+`)
	// numberedID parts an id into its letters and its number.
	numberedID = regexp.MustCompile(`^([\pL_-]*?)[-_]?0*(\d+(?:\.\d+)*)$`)
)

// names finds entries by the ways in which people refer to them.
type names struct {
	tasks []*entry
	ids   []string
	// byID has the tasks, and others has the entries that are left out. In loose, a name that fits several tasks has nil.
	byID, others, loose map[string]*entry
	// series holds the shapes of the tasks' ids.
	series map[string]bool
}

// names indexes the entries, and notes duplicate ids.
func (r *reader) names() *names {
	n := &names{byID: map[string]*entry{}, others: map[string]*entry{}, loose: map[string]*entry{}, series: map[string]bool{}}
	for _, e := range r.entries {
		id := fold(e.ID)
		switch first := n.byID[id]; {
		case e.absorbed:
		case !e.isTask():
			n.others[id] = e
		case first != nil:
			r.fail(e.File, e.Line, "duplicate task id %q; the first is at %s:%d", e.ID, first.File, first.Line)
		default:
			n.byID[id], n.series[seriesOf(id)] = e, true
			n.tasks, n.ids = append(n.tasks, e), append(n.ids, e.ID)
			n.addLoose(fold(e.Title), e)
			n.addLoose(e.Alias, e)
			if parts := numberedID.FindStringSubmatch(id); parts != nil {
				n.addLoose("#"+parts[2], e)
				n.addLoose(parts[1]+"##"+parts[2], e)
			}
		}
	}
	return n
}

func (n *names) addLoose(name string, e *entry) {
	if _, taken := n.loose[name]; taken {
		e = nil
	}
	n.loose[name] = e
}

// find returns what an entry means by a name: one entry, a range of tasks, or nothing.
func (n *names) find(name string, from *entry) []*entry {
	name = fold(name)
	if group := n.others[name]; group != nil && !from.isTask() {
		return []*entry{group}
	}
	if e := n.one(name); e != nil {
		return []*entry{e}
	}
	if tasks := n.between(name); tasks != nil {
		return slices.DeleteFunc(tasks, func(e *entry) bool { return e == from })
	}
	// "3.2" may be a subtask, which is part of the task 3.
	if whole, _, isPart := strings.Cut(name, "."); isPart && n.byID[whole] != nil && n.byID[whole] != from {
		return []*entry{n.byID[whole]}
	}
	return nil
}

// one finds an entry by its id or title. "US-1", "1" and "task-1" all find US-001, if no other task has that number.
func (n *names) one(name string) *entry {
	if e := cmp.Or(n.byID[name], n.others[name], n.loose[name]); e != nil {
		return e
	}
	switch parts := numberedID.FindStringSubmatch(name); {
	case parts == nil:
		return nil
	case parts[1] == "" || parts[1] == "task":
		return n.loose["#"+parts[2]]
	default:
		return n.loose[parts[1]+"##"+parts[2]]
	}
}

// between returns the tasks of a range such as "T001-T004".
func (n *names) between(name string) []*entry {
	for i, c := range name {
		if c != '-' {
			continue
		}
		first, last := slices.Index(n.tasks, n.one(name[:i])), slices.Index(n.tasks, n.one(name[i+1:]))
		if first >= 0 && last > first {
			return slices.Clone(n.tasks[first : last+1])
		}
	}
	return nil
}

// seriesOf returns what ids of one series have in common: "us-0" for US-012.
func seriesOf(id string) string { return digits.ReplaceAllString(fold(id), "0") }

// nameFor makes an id of an item's first words, and a hash of all its words
// and its place. No other item has a say in it. Stored pipelines have such ids, so it must not change.
func nameFor(title string, path []string) string {
	const longest = 32
	name := ""
	for _, word := range asciiWord.FindAllString(fold(title), -1) {
		if len(name)+len(word) > longest {
			break
		}
		name += word + "-"
	}
	sum := sha256.Sum256([]byte(fold(oneLine(strings.Join(path, " ")) + "\n" + title)))
	return fmt.Sprintf("%s%x", name, sum[:3])
}
