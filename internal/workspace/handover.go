package workspace

import (
	"os"
	"time"
)

// handoverFile holds a [handover], in git's folder for a tree.
const handoverFile = "ralph-handover"

// handover is what a job that has just committed all of the work knows of the files. It spares the next job a look
// at each of them, but only if that job begins sooner than such a look would end. So nobody has had time to change them.
type handover struct {
	// Content is the tree that was committed, and Rest is how the files differ from it.
	Content string
	Rest    map[string]kind
	// From and Until bound the time in which it holds.
	From, Until time.Time
}

// HandOver is called when what [Files.Stage] returned has been committed, and nothing has run in the tree since.
func (f *Files) HandOver(content string) error {
	now := time.Now()
	h := handover{content, map[string]kind{}, now, now.Add(f.staged.took)}
	for _, c := range f.staged.rest {
		h.Rest[c.path] = c.kind
	}
	return writeJSON(f.tree.admin(handoverFile), h)
}

// TakeOver is called by every job that enters the tree, so that what was handed over reaches only the next.
func (f *Files) TakeOver() {
	var h handover
	file, now := f.tree.admin(handoverFile), time.Now()
	if readJSON(file, &h) && os.Remove(file) == nil && now.After(h.From) && now.Before(h.Until) {
		f.handed = &h
	}
}

// FreezeAsEntered is [Files.Freeze] for a job that has run nothing in the tree yet.
func (f *Files) FreezeAsEntered() (thaw func()) {
	thawScan := f.Freeze()
	f.known, f.handed = f.handed, nil
	return func() {
		f.known = nil
		thawScan()
	}
}
