// Package lessons keeps the operator's lessons in the Markdown files that
// agents read. Every byte of those files that is no lesson stays as it is.
package lessons

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// Scope says who reads a lesson.
type Scope string

// The scopes. No agent reads the lessons of the Router's scope.
const (
	All      Scope = "all"
	Agent    Scope = "agent"
	Workflow Scope = "workflow"
	Router   Scope = "router"
)

const (
	routerNotes = ".ralph/NOTES.md"
	maxText     = 16 << 10
)

// Audience is a scope, with the name of its agent or workflow.
type Audience struct {
	Scope Scope
	Name  string
}

// File returns the audience's file, from the project's root, or "" if it can have none.
func (a Audience) File() string {
	switch {
	case a.Scope == Agent:
		return project.AgentRules(a.Name)
	case a.Scope == Workflow:
		return project.WorkflowRules(a.Name)
	case a == Audience{Scope: All}:
		return project.FactoryRules
	case a == Audience{Scope: Router}:
		return routerNotes
	default:
		return ""
	}
}

// Lesson is a piece of the operator's advice.
type Lesson struct {
	Audience
	Text  string
	Added time.Time
	// Fingerprint identifies the failure that the lesson is to prevent, or "".
	Fingerprint string
}

// ID is the same for the same words to the same audience.
func (l Lesson) ID() string {
	sum := sha256.Sum256([]byte(l.File() + "\x00" + normal(l.Text)))
	return hex.EncodeToString(sum[:4])
}

// Check reports what keeps l from being added.
func (l Lesson) Check() error {
	unprintable := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }
	switch {
	case l.File() == "":
		return fmt.Errorf("there can be no lessons for the %s %q", l.Scope, l.Name)
	case strings.TrimSpace(l.Text) == "":
		return errors.New("the lesson is empty")
	case len(l.Text) > maxText || !utf8.ValidString(l.Text) || strings.ContainsFunc(l.Text, unprintable):
		return fmt.Errorf("a lesson must be printable UTF-8 text of at most %d KiB", maxText>>10)
	case strings.Trim(l.Fingerprint, "0123456789abcdef") != "":
		return fmt.Errorf("%q is not a fingerprint", l.Fingerprint)
	}
	for _, field := range template.Fields(l.Text) {
		if err := prompt.InRules(field); err != nil && l.Scope != Router {
			return err
		}
	}
	return nil
}

// Book is a project's lessons. Any number of processes may change it at once.
type Book struct{ Project project.Project }

// Add writes l to its audience's file and returns it as it stands there. If
// the file already says the same, nothing is written and added is false.
func (b Book) Add(ctx context.Context, l Lesson) (kept Lesson, added bool, err error) {
	if err := l.Check(); err != nil {
		return l, false, err
	}
	l.Text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(l.Text))
	err = b.edit(ctx, l.File(), func(f *file) error {
		if e, found := f.find(l); found {
			l = e.Lesson
			return nil
		}
		if f.says(l.Text) {
			return nil
		}
		if f.inComment() {
			return fmt.Errorf("%s: a comment is opened with %s and never closed, so it would hide the lesson", f.name, opening)
		}
		f.document, added = f.with(l), true
		return f.write()
	})
	return l, added && err == nil, err
}

// Remove takes l out of its file, if it is there. A file that contained nothing else is deleted.
func (b Book) Remove(ctx context.Context, l Lesson) error {
	return b.edit(ctx, l.File(), func(f *file) error {
		e, found := f.find(l)
		if !found {
			return nil
		}
		f.document = f.without(e)
		if len(f.bytes()) == 0 && f.path == b.Project.Path(f.name) {
			return os.Remove(f.path)
		}
		return f.write()
	})
}

func (f *file) find(l Lesson) (entry, bool) {
	for _, e := range f.entries() {
		if normal(e.Text) == normal(l.Text) {
			e.Audience = l.Audience
			return e, true
		}
	}
	return entry{}, false
}

// edit calls change under a lock. That is on a folder, so it leaves no file in the project.
func (b Book) edit(ctx context.Context, name string, change func(*file) error) error {
	folder := b.Project.Path(path.Dir(routerNotes))
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", folder, err)
	}
	defer lock.Close() //nolint:errcheck // Nothing was written through it.
	f, err := b.read(name)
	if err != nil {
		return err
	}
	return change(f)
}

// List returns every lesson, oldest first.
func (b Book) List() ([]Lesson, error) {
	var all []Lesson
	for _, audience := range b.Audiences() {
		f, err := b.read(audience.File())
		if err != nil {
			return nil, err
		}
		for _, e := range f.entries() {
			e.Audience = audience
			all = append(all, e.Lesson)
		}
	}
	slices.SortStableFunc(all, func(a, b Lesson) int { return a.Added.Compare(b.Added) })
	return all, nil
}
