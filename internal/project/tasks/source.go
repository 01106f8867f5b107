package tasks

import (
	"context"
	"errors"
	"fmt"
)

// Source is a place where tasks are kept. Each call goes by what is there then,
// since people and other processes change the tasks at any time.
type Source interface {
	// Load returns the tasks as they are now, or an error with a line for each problem.
	Load(ctx context.Context) (*List, error)
	// SetDone marks one task done, or open again, and changes nothing else. A
	// task that is so marked already is left alone, and a problem with another
	// task is no obstacle. Any number of processes may call it at once.
	//
	// Title is the task's title when it was loaded. It may have been reworded
	// since; if the id has gone to a different task, the error is [ErrReplaced].
	SetDone(ctx context.Context, id, title string, done bool) error
}

// ErrReplaced means that an id has gone to another task, as it does in a new list.
var ErrReplaced = errors.New("the list has another task under that id now")

// sources are the kinds of [Source] other than a single file. Each reports
// whether a name is of its kind, and the first to say yes is taken.
var sources = []func(name string) (Source, bool){
	openFolder,
}

// formats are the ways other than Markdown in which a single file lists tasks.
// The first format to claim a file reads it. A format needs no code for writing:
// it gives each entry the edits that mark it done and open.
var formats = []struct {
	// claims goes by the content, and by the file's name only where the content is damaged.
	claims func(*document) bool
	read   func(*reader, *document)
}{
	{isExport, (*reader).export},
	{isJSON, (*reader).json},
	{isYAML, (*reader).yaml},
}

// Find returns the source of that name. A name of no other kind is taken for a file, which need not exist yet.
func Find(name string) Source {
	for _, open := range sources {
		if source, ok := open(name); ok {
			return source
		}
	}
	return fileSource(name)
}

// Load reads the named source. If a file or folder is invalid, the error has a
// line "file:line: message" for each problem.
func Load(source string) (*List, error) { return Find(source).Load(context.Background()) }

// MarkDone marks a task of the named source done, as [Source.SetDone] describes.
// A file is replaced atomically and synced, with no other byte changed.
func MarkDone(source, id, title string) error {
	if err := Find(source).SetDone(context.Background(), id, title, true); err != nil {
		return fmt.Errorf("marking task %q done: %w", id, err)
	}
	return nil
}

// Reopen undoes MarkDone in the same way.
func Reopen(source, id, title string) error {
	return Find(source).SetDone(context.Background(), id, title, false)
}
