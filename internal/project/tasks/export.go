package tasks

import (
	"bytes"
	"iter"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// issueStatuses are bd's statuses. A tombstone is a deleted issue, which blocks nothing.
var issueStatuses = map[string]Status{
	"open": Open, "inprogress": Open,
	"closed": Done, "tombstone": Done,
	"blocked": Blocked, "deferred": Blocked, "pinned": Blocked, "hooked": Blocked,
}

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
	return startsAsExport(d) || d.extension() == ".jsonl" && d.text[0] != '[' && !bytes.Contains(d.text, []byte(storiesKey))
}

func startsAsExport(d *document) bool {
	for start, end := range records(d) {
		v, err := parseJSON(d, start, end)
		if err != nil {
			return false
		}
		first, _ := object{r: &reader{}, d: d}.child(v)
		return first.get(storiesKey) == nil && (first.get("_type") != nil || first.get("id") != nil)
	}
	return false
}

// export reads the JSONL of the bd tracker.
func (r *reader) export(d *document) {
	var epics []*entry
	children := map[string][]string{}
	for start, end := range records(d) {
		v, err := parseJSON(d, start, end)
		if err != nil {
			r.problems = append(r.problems, err)
			continue
		}
		o, ok := object{r: r, d: d, base: start}.child(v)
		if !ok {
			o.fail(v, "expected a JSON object on each line")
		} else if o.isIssue() {
			e := o.issue()
			for _, parent := range o.dependencies(e) {
				children[parent] = append(children[parent], e.ID)
			}
			if fold(o.word("issue_type")) == "epic" {
				epics = append(epics, e)
			}
		}
	}
	for _, e := range epics { // Run beside its children, an epic would do their work again.
		e.Depends = append(e.Depends, children[e.ID]...)
	}
}

// isIssue tells an issue from a header or a memory. Older exports have no "_type".
func (o object) isIssue() bool {
	if kind := o.value.Find("/_type"); kind != nil {
		return fold(literal(kind)) == "issue"
	}
	return o.get("id") != nil || o.get("title") != nil
}

func (o object) issue() *entry {
	e := o.task()
	e.finish, e.openMark = o.set(keyStatus, `"closed"`), `"open"`
	if word := o.word(keyStatus); word != "" {
		if status, ok := issueStatuses[plain(word)]; ok {
			e.Status = status
		} else {
			o.fail(o.value, "unknown status %q%s", word, text.Choices(word, []string{"open", "in_progress", "blocked", "deferred", "closed"}))
		}
	}
	return e
}

// dependencies gives e the issues that block it, and returns its parents.
func (o object) dependencies(e *entry) (parents []string) {
	v := o.get("dependencies")
	if v == nil || v.Value.Kind() == 'n' {
		return nil
	}
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		o.fail(v, `"dependencies" must be a list`)
		return nil
	}
	for i := range list.Elements {
		edge, _ := o.child(&list.Elements[i])
		switch id, kind := edge.word("depends_on_id"), plain(edge.word("type")); {
		case id == "":
			o.fail(edge.value, `a dependency must be an object with "depends_on_id"`)
		case kind == "parentchild":
			parents = append(parents, id)
		case kind != "blocks" && kind != "":
		case !strings.HasPrefix(id, "external:"):
			e.Depends = append(e.Depends, id)
		case e.Status == Open: // It waits for another project, of which nothing is known here.
			e.Status = Blocked
		}
	}
	return parents
}
