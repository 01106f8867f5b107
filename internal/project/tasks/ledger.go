package tasks

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// ledger is a file of tasks as it was last read, with the marks that this process has written since.
// It spares a run of n tasks from parsing its list n times.
type ledger struct {
	d *document
	// byID holds the entries by id and by alias.
	byID map[string][]*entry
	// problem is what is wrong with the file, or nil.
	problem error
	// content is what the file holds, and applied are the edits to d.raw that led to it.
	content []byte
	applied []edit
	// info describes the file that holds content. If settled is set, any later write to the file will show in it.
	info    fs.FileInfo
	settled bool
}

// ledgers holds the ledgers by their files' paths. Its lock is held while a file is marked.
var ledgers = struct {
	sync.Mutex
	byPath map[string]*ledger
}{byPath: map[string]*ledger{}}

// openLedger returns the ledger of the file as it is now. It needs the lock of ledgers.
func openLedger(path string, read func(*reader, *document)) (*ledger, error) {
	if l := ledgers.byPath[path]; l != nil && l.isCurrent(path) {
		return l, nil
	}
	const mostLedgers = 16
	if len(ledgers.byPath) >= mostLedgers {
		clear(ledgers.byPath)
	}
	d, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	r := newReader()
	read(r, d)
	l := &ledger{d: d, byID: map[string][]*entry{}, problem: r.err(), content: slices.Clone(d.raw)}
	for _, e := range r.entries {
		for _, id := range slices.Compact([]string{fold(e.ID), fold(e.Alias)}) {
			l.byID[id] = append(l.byID[id], e)
		}
	}
	ledgers.byPath[path] = l
	return l, nil
}

// isCurrent reports whether the file still holds the ledger's content.
func (l *ledger) isCurrent(path string) bool {
	if l.settled {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, l.info) && info.Size() == l.info.Size() && info.ModTime().Equal(l.info.ModTime())
	}
	content, err := os.ReadFile(path)
	return err == nil && bytes.Equal(content, l.content)
}

// only returns the one entry with that id, if its status can be written. A task goes before what is left out.
func (l *ledger) only(id string) (*entry, error) {
	found := l.byID[fold(id)]
	if tasks := slices.DeleteFunc(slices.Clone(found), func(e *entry) bool { return !e.isTask() }); len(tasks) > 0 {
		found = tasks
	}
	switch {
	case len(found) > 1 && found[1].isTask():
		return nil, fmt.Errorf("%s:%d: duplicate task id %q; the first is at %s:%d", found[1].File, found[1].Line, id, found[0].File, found[0].Line)
	case len(found) > 0 && len(found[0].finish) > 0:
		return found[0], nil
	case l.problem != nil:
		return nil, l.problem
	default:
		return nil, fmt.Errorf("%s %w", l.d.path, errNoSuchTask)
	}
}

// apply makes edits, which are to the document's text and overlap no earlier one, in the ledger's content.
func (l *ledger) apply(edits []edit) {
	for _, e := range edits {
		e = l.d.stored(e)
		shift := 0
		for _, earlier := range l.applied {
			if earlier.start < e.start {
				shift += len(earlier.with) - (earlier.end - earlier.start)
			}
		}
		l.content = slices.Replace(l.content, e.start+shift, e.end+shift, []byte(e.with)...)
		if len(e.with) != e.end-e.start {
			l.applied = append(l.applied, e)
		}
	}
}

// write puts the file's content with edits in place of the file at target, unless
// someone else has saved that meanwhile. It needs the folder's lock. After an error the ledger is spoilt.
func (l *ledger) write(target string, edits []edit) error {
	old, err := os.Stat(target)
	if err != nil {
		return err
	}
	before := *l
	if !l.settled {
		before.content = slices.Clone(l.content)
	}
	l.apply(edits)
	err = store.Replace(target, func(draft string) error {
		if err := l.writeDraft(draft, old); err != nil {
			return err
		}
		// An editor takes no lock, so look once more, after the slow part.
		if !before.isCurrent(target) {
			return fmt.Errorf("%s: %w", target, errChanged)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return store.SyncFolder(filepath.Dir(target))
}

// writeDraft dates the new file a moment back, to the nanosecond. No later write can give it that
// time again, so its time tells whether it has changed, unless the file system rounds times.
func (l *ledger) writeDraft(draft string, old fs.FileInfo) (err error) {
	const clockLag = 20 * time.Millisecond // How far the times of files may trail the clock.
	if err := writeLike(old, draft, l.content); err != nil {
		return err
	}
	stamp := time.Now().Add(-clockLag).Truncate(time.Microsecond).Add(time.Nanosecond)
	_ = os.Chtimes(draft, time.Time{}, stamp) // If it fails, the content is compared.
	l.info, err = os.Stat(draft)
	l.settled = err == nil && l.info.ModTime().Equal(stamp)
	return err
}
