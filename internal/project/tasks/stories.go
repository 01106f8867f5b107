package tasks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// jsonStart is how an object or a list of them begins, after any comments.
	jsonStart = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(?:\{\s*(?:["}/]|$)|\[\s*(?:\{|\]\s*$|$))`)
	yamlStart = regexp.MustCompile(`^(?:\s|#.*)*tasks:\s*\n\s*- +\w+:`)

	// storyKeys name lists whose elements are tasks, whatever those contain.
	storyKeys = []string{"userstories", "stories", "tasks"}
	// groupKeys name lists of groups. A group that has no tasks is one itself, if there are no others.
	groupKeys = []string{"phases", "epics", "milestones", "sprints", "stages", "waves"}
	// listKeys name all lists of tasks or groups, the likelier first.
	listKeys = slices.Concat(storyKeys, []string{"features", "items", "workitems", "todos", "todo", "issues", "tickets", "backlog"}, groupKeys)
)

// isJSON claims all JSON, so that JSON of an unknown shape gets advice about prd.json.
func isJSON(d *document) bool { return d.extension() == ".json" || jsonStart.Match(d.text) }

func isYAML(d *document) bool {
	return d.extension() == ".yaml" || d.extension() == ".yml" || yamlStart.Match(d.text)
}

func (r *reader) json(d *document) { r.stories(d, parseJSON) }
func (r *reader) yaml(d *document) { r.stories(d, parseYAML) }

// stories reads a prd.json, or any other list of tasks in JSON or YAML.
func (r *reader) stories(d *document, parse func(*document, int, int) (*node, error)) {
	root, err := parse(d, 0, len(d.text))
	if err != nil {
		r.problems = append(r.problems, err)
		return
	}
	if root.kind == listNode && slices.ContainsFunc(root.items, func(n *node) bool { return n.member("issuetype") != nil }) {
		r.issues(d, root.items) // As "bd list --json" prints them.
		return
	}
	s := storyReader{reader: r, d: d}
	lists := s.find(root)
	if len(lists) == 0 {
		s.refuse(root)
		return
	}
	s.style = styleOf(lists)
	for _, list := range lists {
		s.list(list, nil)
	}
	s.qualifyRepeatedIDs()

	tasks := r.tasks()
	r.byPriority = !slices.ContainsFunc(tasks, func(e *entry) bool { return e.parent != nil || e.stage != "" })
	if !slices.ContainsFunc(tasks, statesNeeds) {
		r.order, r.why = Sequence, `no task has a key such as "dependsOn"`
	}
}

// storyReader reads the lists of one document.
type storyReader struct {
	*reader
	d     *document
	style markStyle
}

// find returns the lists of tasks, or of groups of tasks, in n.
func (s storyReader) find(n *node) []*node {
	if n.kind == listNode && holdsObjects(n) {
		return []*node{n}
	}
	if list := listIn(n); list != nil {
		for _, other := range n.items {
			if other != list && !slices.Contains(groupKeys, other.key) && looksLikeTasks(other) {
				s.doubt(s.d.path, s.d.line(other.start), strconv.Quote(other.name), fmt.Sprintf("the tasks are those of %q", list.name))
			}
		}
		return []*node{list}
	}
	var lists, holders []*node
	for _, m := range n.items {
		if looksLikeTasks(m) {
			lists = append(lists, m)
		} else if m.kind == objectNode && listIn(m) != nil {
			holders = append(holders, m)
		}
	}
	if len(lists) > 0 || len(holders) == 0 {
		return lists
	}
	if tag := s.currentTag(holders); tag != nil {
		return s.find(tag)
	}
	return []*node{{kind: objectNode, items: holders}}
}

// currentTag picks among the separate lists that Task Master keeps in one file. It returns nil if they are groups of one list.
func (s storyReader) currentTag(holders []*node) *node {
	var state struct{ CurrentTag string }
	content, _ := os.ReadFile(filepath.Join(filepath.Dir(s.d.path), "..", "state.json"))
	_ = json.Unmarshal(content, &state) // Without it, Task Master works on "master".
	i := slices.IndexFunc(holders, func(n *node) bool { return n.name == state.CurrentTag })
	if i < 0 {
		i = slices.IndexFunc(holders, func(n *node) bool { return n.name == "master" })
	}
	if i < 0 && len(holders) > 1 && holders[0].member("metadata") == nil {
		return nil
	}
	tag := holders[max(i, 0)]
	for _, other := range holders {
		if other != tag {
			s.doubt(s.d.path, s.d.line(other.start), "the tag "+other.name, fmt.Sprintf("the tag in use is %s; task-master use-tag changes that", tag.name))
		}
	}
	return tag
}

// listIn returns the member of an object that lists its tasks, or nil.
func listIn(n *node) *node {
	var flat *node
	for _, key := range listKeys {
		switch m := n.member(key); {
		case m == nil || !holdsObjects(m):
		case slices.Contains(storyKeys, key) || slices.ContainsFunc(m.items, isGroup):
			return m
		case flat == nil:
			flat = m
		}
	}
	return flat
}

// isGroup reports whether an element of a list is a phase or an epic with tasks of its own.
func isGroup(n *node) bool { return listIn(n) != nil }

// holdsObjects reports whether n is a list of objects, or an object of them by their ids.
func holdsObjects(n *node) bool {
	isObject := func(item *node) bool { return item.kind == objectNode }
	return n.kind == listNode && slices.ContainsFunc(n.items, isObject) || len(n.items) > 0 && count(n.items, isObject) == len(n.items)
}

// looksLikeTasks reports whether a list of any name has elements with words and a status.
func looksLikeTasks(n *node) bool {
	return n.kind == listNode && most(n.items, func(item *node) bool {
		return cmp.Or(item.member(flagKeys...), item.member(statusKeys...)) != nil && cmp.Or(item.member(titleKeys...), item.member("description")) != nil
	})
}

// refuse says why a document has no tasks.
func (s storyReader) refuse(root *node) {
	if list := root.member(storyKeys...); list != nil && len(list.items) > 0 {
		s.failAt(s.d, list.items[0].start, `a story must be an object with "id" and "title"`)
	} else if list != nil {
		s.failAt(s.d, list.start, "no task found; %q must be a list of at least one story", list.name)
	} else if i := slices.IndexFunc(root.items, func(m *node) bool { return m.kind == listNode }); i >= 0 && root.kind == objectNode {
		s.failAt(s.d, root.items[i].start, `no "userStories" found; is %q meant to be that?`, root.items[i].name)
	} else {
		s.failAt(s.d, root.start, `no task found; expected a list of tasks, by itself or under "userStories", "stories" or "tasks"`)
	}
}

// list reads the elements of a list, which belong to a group if that is not nil.
func (s storyReader) list(list *node, group *entry) {
	grouped := !slices.Contains(storyKeys, list.key) && slices.ContainsFunc(list.items, isGroup)
	for _, item := range list.items {
		switch o, inner := s.object(s.d, item), item.member(storyKeys...); {
		case item.kind != objectNode:
			o.fail(item, `a story must be an object with "id" and "title"`)
		case grouped && isGroup(item):
			s.list(listIn(item), s.group(o, group))
		case grouped && inner != nil && len(inner.items) == 0: // A phase that has no task yet.
			s.group(o, group)
		default:
			s.story(o, group)
		}
	}
}

// group reads a phase or an epic. Its text goes to each of its tasks.
func (s storyReader) group(o object, parent *entry) *entry {
	e := s.begin(s.d, o.start)
	e.ID, e.omitted = cmp.Or(o.member(idKeys...).render(), o.member("phase").render(), o.name), "it is a group of tasks"
	e.Title, e.Description = cmp.Or(oneLine(o.member(titleKeys...).render()), e.ID), o.member("description", "goal").render()
	if word := o.member(statusKeys...); word != nil {
		status, _, _ := findStatus(word.text)
		e.setStatus(cmp.Or(status, Open), word.text)
	}
	o.dependencies(e, mentioned)
	if parent != nil {
		parent.adopt(e)
	}
	return e
}

// qualifyRepeatedIDs puts the group's id before each task's, if the groups number their tasks afresh.
func (s storyReader) qualifyRepeatedIDs() {
	groups, repeated := map[string]*entry{}, false
	for _, e := range s.tasks() {
		other, seen := groups[e.ID]
		groups[e.ID], repeated = e.parent, repeated || seen && other != e.parent
	}
	for _, e := range s.tasks() {
		if !repeated || e.parent == nil {
			continue
		}
		prefix := strings.ReplaceAll(cmp.Or(e.parent.ID, e.parent.Title), " ", "-") + "."
		e.ID = prefix + e.ID
		for i, n := range e.needs {
			if _, isTask := groups[n.name]; isTask {
				e.needs[i].name = prefix + n.name
			}
		}
	}
}

// partOf returns what opens the description of a group's task.
func partOf(group *entry) string {
	var titles, texts []string
	for _, member := range slices.Backward(lineage(group)) {
		titles, texts = append(titles, member.Title), append(texts, member.Description)
	}
	about := paragraphs(texts...)
	if about != "" { // Quoted, so that an agent does not take it for its own task.
		about = "> " + strings.ReplaceAll(about, "\n", "\n> ")
	}
	return paragraphs(placeLine(titles), about)
}

// placeLine names the headings or groups above a task, or returns "" if there are none.
func placeLine(path []string) string {
	path = slices.DeleteFunc(slices.Clone(path), func(s string) bool { return s == "" })
	if len(path) == 0 {
		return ""
	}
	return "Part of: " + strings.Join(path, " > ")
}
