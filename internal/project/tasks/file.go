package tasks

import (
	"bytes"
	"context"
	"slices"
)

// fileSource is the path of a file in one of the [formats].
type fileSource string

func (s fileSource) Load(context.Context) (*List, error) {
	d, err := readDocument(string(s))
	if err != nil {
		return nil, err
	}
	r := newReader()
	r.file(d)
	if r.foundNothing() {
		r.failAt(d, 0, `no task found; expected a checklist of "- [ ] title" items, sections such as "### Task 1: title", a list in JSON or YAML, or bd's JSONL; "factory run plan" makes a list from a document`)
	}
	return r.list()
}

func (s fileSource) SetDone(_ context.Context, id, title string, done bool) error {
	return untilUnchanged(func() error { return setDoneInFile(string(s), (*reader).file, id, title, done) })
}

// file reads d in the first format that claims it, or else as Markdown.
func (r *reader) file(d *document) {
	if len(bytes.TrimSpace(d.text)) == 0 {
		r.failAt(d, 0, "no task found: the file is empty")
		return
	}
	for _, f := range formats {
		if f.claims(d) {
			f.read(r, d)
			return
		}
	}
	m := parseMarkdown(d)
	r.refuseUnclosed(m)
	r.refuseColoured(m)
	items := m.items()
	switch sections := m.plan(items); {
	case sections != nil:
		r.plan(m, sections, items)
	case m.hasFrontStatus() && !slices.ContainsFunc(items, item.isTask):
		r.frontMatterTask(m)
	default:
		r.checklist(m, items)
	}
}
