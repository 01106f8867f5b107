package tasks

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// bookkeepingTypes are the types of issue that "bd ready" never lists.
var bookkeepingTypes = []string{"merge-request", "gate", "molecule", "message", "agent", "role", "rig"}

// records yields the bounds of each line that is neither blank nor a comment.
func records(d *document) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for line := range bytes.Lines(d.text) {
			words := bytes.TrimSpace(line)
			skip := len(words) == 0 || words[0] == '#' || bytes.HasPrefix(words, []byte("//"))
			if !skip && !yield(start, start+len(line)) {
				return
			}
			start += len(line)
		}
	}
}

// isExport reports whether d is bd's JSONL, or is named so and is no prd.json.
func isExport(d *document) bool {
	return startsAsExport(d) || d.extension() == ".jsonl" && d.text[0] != '[' && !bytes.Contains(d.text, []byte("userStories"))
}

func startsAsExport(d *document) bool {
	for start, end := range records(d) {
		first, err := parseJSON(d, start, end)
		return err == nil && listIn(first) == nil && (recordType(first) != nil || first.member("id") != nil)
	}
	return false
}

func recordType(n *node) *node {
	if i := slices.IndexFunc(n.items, func(m *node) bool { return m.name == "_type" }); i >= 0 {
		return n.items[i]
	}
	return nil
}

// isIssue tells an issue from a header or a memory. Older exports have no "_type".
func isIssue(n *node) bool {
	if kind := recordType(n); kind != nil {
		return fold(kind.text) == "issue"
	}
	return n.member("id", "title") != nil
}

// issue is an entry of an export, with what its family needs to know of it.
type issue struct {
	*entry
	parentID string
	deferred bool
}

// export reads the JSONL of the bd tracker.
func (r *reader) export(d *document) {
	var nodes []*node
	for start, end := range records(d) {
		if n, err := parseJSON(d, start, end); err != nil {
			r.problems = append(r.problems, err)
		} else {
			nodes = append(nodes, n)
		}
	}
	r.issues(d, nodes)
}

// issues reads bd's records. A task can start when bd would call it ready.
func (r *reader) issues(d *document, nodes []*node) {
	var issues []issue
	for _, n := range nodes {
		if n.kind != objectNode {
			r.failAt(d, n.start, "expected a JSON object on each line")
		} else if isIssue(n) {
			issues = append(issues, r.object(d, n).issue())
		}
	}
	joinFamilies(issues)
}

// joinFamilies gives each issue its parent, whose text it gets, and whose deferral it shares.
func joinFamilies(issues []issue) {
	byID := map[string]issue{}
	for _, i := range issues {
		byID[i.ID] = i
	}
	for _, i := range issues {
		if parent, found := byID[i.parentID]; found {
			parent.adopt(i.entry)
		}
	}
	places := make([]string, len(issues))
	for n, i := range issues {
		places[n] = partOf(i.parent)
		if i.Status == Open && slices.ContainsFunc(lineage(i.entry), func(e *entry) bool { return byID[e.ID].deferred }) {
			i.Status = Blocked
		}
	}
	for n, i := range issues {
		i.Description = paragraphs(places[n], i.Description)
		i.holds = i.holds && (len(i.children) == 0 || i.Status == Blocked)
	}
}

func (o object) issue() issue {
	i := issue{entry: o.task()}
	if i.ID == "" || i.Title == "" {
		o.fail(o.node, `this task lacks its "id" or its "title"`)
		return i
	}
	for _, key := range []string{"design", "acceptancecriteria", "notes"} {
		if m := o.get(key); m.render() != "" {
			i.Description = paragraphs(i.Description, "## "+headingFor(m), m.render())
		}
	}
	i.Description = paragraphs(i.Description, comments(o.get("comments")))
	o.issueStatus(&i)
	o.issueKind(i.entry)
	o.edges(&i)
	return i
}

func comments(list *node) string {
	if list == nil || len(list.items) == 0 {
		return ""
	}
	parts := []string{"## Comments"}
	for _, comment := range list.items {
		body := cmp.Or(comment.member("text", "body", "content"), comment).render()
		if author := comment.member("author").render(); author != "" {
			body = author + ": " + body
		}
		parts = append(parts, body)
	}
	return paragraphs(parts...)
}

func (o object) issueStatus(i *issue) {
	word := o.get(keyStatus)
	if word == nil {
		i.finish = []edit{o.insert(keyStatus, `"closed"`)}
		word = &node{text: "open"}
	} else {
		o.markAt(i.entry, word, `"closed"`, `"open"`)
	}
	switch name := plain(word.text); {
	case name == "" || name == "open" || name == "inprogress":
	case name == "tombstone":
		i.Status, i.omitted = Done, "it is deleted"
	case name == "pinned" || o.word("pinned") == "true":
		i.omitted = "it is pinned, as a note that stays"
	case statusWords[name] == Done || statusWords[name] == dropped:
		i.setStatus(statusWords[name], word.text)
	case statusWords[name] == "" && text.Suggest(word.text, []string{"open", "in_progress", "closed"}) != "":
		o.refuseStatus(word)
	default: // A project may define more statuses, and none of them is ready.
		i.Status, i.deferred = Blocked, name == "deferred"
		if statusWords[name] != Blocked && name != "hooked" {
			o.r.doubt(i.File, i.Line, fmt.Sprintf("the status %q of %s", word.text, i.ID), "it is not one of bd's own, so the task counts as blocked")
		}
	}
	if until := o.word("deferuntil"); until != "" && i.Status != Done {
		t, err := time.Parse(time.RFC3339, until)
		if err != nil {
			o.fail(o.node, `"defer_until" is %q; expected a time such as 2030-01-31T09:00:00Z`, until)
		}
		i.deferred = i.deferred || t.After(time.Now())
	}
}

// issueKind leaves out what bd keeps as an issue, but is no work for an agent.
func (o object) issueKind(e *entry) {
	switch kind := fold(o.word("issuetype")); {
	case e.omitted != "":
	case kind == "epic":
		e.omitted, e.holds = "it is an epic, whose children are the tasks", true
	case slices.Contains(bookkeepingTypes, kind):
		e.omitted, e.holds = fmt.Sprintf("bd offers no issue of the type %s as work", kind), true
	case o.word("istemplate") == "true" || o.word("ephemeral") == "true":
		e.omitted, e.holds = "bd offers no template or ephemeral issue as work", true
	}
}

// edges reads the dependencies that bear on readiness.
func (o object) edges(i *issue) {
	list := o.get(keyDepends)
	if list.render() == "" {
		return
	}
	if list.kind != listNode {
		o.fail(list, `"dependencies" must be a list`)
		return
	}
	for _, n := range list.items {
		edge := o.r.object(o.d, n)
		switch id, kind := cmp.Or(edge.word("dependsonid"), n.text), plain(edge.word("type")); {
		case id == "":
			o.fail(n, `a dependency must be an object with "depends_on_id"`)
		case kind == "parentchild":
			i.parentID = id
		case kind == "waitsfor" && strings.Contains(edge.get("metadata").render(), "any-children"):
			i.need(anyOffspring, id)
		case kind == "waitsfor":
			i.need(offspring, id)
		case kind != "blocks" && kind != "conditionalblocks" && kind != "":
		case !strings.HasPrefix(id, "external:"):
			i.need(tracked, id)
		case i.Status == Open: // It waits for another project, of which nothing is known here.
			i.Status = Blocked
		}
	}
}
