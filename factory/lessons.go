package factory

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/operator"
	"github.com/ralphfactory/ralph-factory/internal/project/lessons"
)

// Lesson is a piece of the operator's advice, kept in the project's Markdown files.
type Lesson struct {
	// Scope says who reads it: "agent" or "workflow", with its Name; "all"; or
	// "router", which no agent reads.
	Scope, Name string
	Text        string
	// Fingerprint is that of the failure that it is to prevent, or "".
	Fingerprint string

	// The factory sets the rest. File is from the project's root.

	ID, File string
	Added    time.Time
	// Known reports that AddLesson found it in the file already.
	Known bool
	// Recurrences counts the returns of its failure since, and Recurred is the time of the last.
	Recurrences int
	Recurred    time.Time
}

func viewLesson(l lessons.Lesson) Lesson {
	return Lesson{Scope: string(l.Scope), Name: l.Name, Text: l.Text, Fingerprint: l.Fingerprint, ID: l.ID(), File: l.File(), Added: l.Added}
}

func viewGivenLesson(l operator.Lesson) Lesson {
	view := viewLesson(l.Lesson)
	view.Known = l.Known
	return view
}

// AddLesson writes a lesson, with any secret masked. The next attempt of any pipeline reads it.
func (f *Factory) AddLesson(ctx context.Context, l Lesson) (Lesson, error) {
	audience := lessons.Audience{Scope: lessons.Scope(l.Scope), Name: l.Name}
	added, err := operator.AddLesson(ctx, f.site, lessons.Lesson{Audience: audience, Text: l.Text, Fingerprint: l.Fingerprint})
	if err != nil {
		return Lesson{}, err
	}
	return viewGivenLesson(added), nil
}

// RemoveLesson takes out the lesson that has this id, a unique prefix of it, or this text.
func (f *Factory) RemoveLesson(ctx context.Context, name string) (Lesson, error) {
	removed, err := operator.RemoveLesson(ctx, f.site, name)
	if err != nil {
		return Lesson{}, err
	}
	return viewLesson(removed), nil
}

// Lessons returns the project's lessons, oldest first.
func (f *Factory) Lessons(ctx context.Context) ([]Lesson, error) {
	all, err := lessons.Book{Project: f.site.Project}.List()
	if err != nil || len(all) == 0 {
		return nil, err
	}
	failures, err := f.Failures(ctx, FailureFilter{Since: all[0].Added})
	views := make([]Lesson, len(all))
	for i, l := range all {
		views[i] = viewLesson(l)
		for _, failure := range failures {
			if failure.Fingerprint == l.Fingerprint && failure.Time.After(l.Added) {
				views[i].Recurrences, views[i].Recurred = views[i].Recurrences+1, failure.Time
			}
		}
	}
	return views, err
}
