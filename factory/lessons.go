package factory

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/lessons"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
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

func lessonOf(l lessons.Lesson) Lesson {
	return Lesson{Scope: string(l.Scope), Name: l.Name, Text: l.Text, Fingerprint: l.Fingerprint, ID: l.ID(), File: l.File(), Added: l.Added}
}

func (f *Factory) book() lessons.Book { return lessons.Book{Project: f.project} }

// AddLesson writes a lesson, with any secret masked. The next attempt of any pipeline reads it.
func (f *Factory) AddLesson(ctx context.Context, l Lesson) (Lesson, error) {
	if err := f.mayChange(); err != nil {
		return Lesson{}, err
	}
	config, err := workflows.LoadConfig(f.project.ConfigFile())
	if err != nil {
		return Lesson{}, invalid{err}
	}
	lesson := lessons.Lesson{
		Audience: lessons.Audience{Scope: lessons.Scope(l.Scope), Name: l.Name},
		Text:     secret.New(f.opts.Env, config.Secrets).String(l.Text), Added: time.Now(), Fingerprint: l.Fingerprint,
	}
	if err := lesson.Check(); err != nil {
		return Lesson{}, invalid{err}
	}
	if err := f.checkAudience(ctx, lesson.Audience, config); err != nil {
		return Lesson{}, err
	}
	lesson, added, err := f.book().Add(ctx, lesson)
	l = lessonOf(lesson)
	if l.Known = !added; err == nil {
		err = f.sendRules(ctx)
	}
	return l, err
}

// checkAudience refuses a name that nothing in the project bears, since nobody would read its lesson.
func (f *Factory) checkAudience(ctx context.Context, a lessons.Audience, config workflows.Config) error {
	known := f.book().Audiences()
	for name := range config.Agents {
		known = append(known, lessons.Audience{Scope: lessons.Agent, Name: name})
	}
	for _, name := range builtInAgentNames() {
		known = append(known, lessons.Audience{Scope: lessons.Agent, Name: name})
	}
	for _, file := range builtInWorkflows() {
		known = append(known, lessons.Audience{Scope: lessons.Workflow, Name: project.Name(file)})
	}
	if slices.Contains(known, a) {
		return nil
	}
	run, err := query[[]lessons.Audience](ctx, f, question{Audiences: true})
	if known = slices.Concat(known, run, f.book().Declared()); err != nil || slices.Contains(known, a) {
		return err
	}
	var names []string
	for _, other := range known {
		if other.Scope == a.Scope {
			names = append(names, other.Name)
		}
	}
	slices.Sort(names)
	return invalidf("the project has no %s %q%s (for one that is yet to come, create %s first)",
		a.Scope, a.Name, text.Choices(a.Name, slices.Compact(names)), a.File())
}

// viewAudiences returns the workflows and agents of every pipeline.
func viewAudiences(state *fold.State) (audiences []lessons.Audience) {
	seen := map[lessons.Audience]bool{}
	add := func(scope lessons.Scope, name string) {
		if a := (lessons.Audience{Scope: scope, Name: name}); !seen[a] {
			seen[a], audiences = true, append(audiences, a)
		}
	}
	state.Load()
	for _, p := range state.Pipelines {
		add(lessons.Workflow, p.Workflow.Name)
		for _, name := range slices.Sorted(maps.Keys(p.Workflow.Agents)) {
			add(lessons.Agent, name)
		}
	}
	return audiences
}

// Lessons returns the project's lessons, oldest first.
func (f *Factory) Lessons(ctx context.Context) ([]Lesson, error) {
	all, err := f.book().List()
	if err != nil || len(all) == 0 {
		return nil, err
	}
	failures, err := f.Failures(ctx, FailureFilter{Since: all[0].Added})
	views := make([]Lesson, len(all))
	for i, l := range all {
		views[i] = lessonOf(l)
		for _, failure := range failures {
			if failure.Fingerprint == l.Fingerprint && failure.Time.After(l.Added) {
				views[i].Recurrences, views[i].Recurred = views[i].Recurrences+1, failure.Time
			}
		}
	}
	return views, err
}

// RemoveLesson takes out the lesson that has this id, a unique prefix of it, or this text.
func (f *Factory) RemoveLesson(ctx context.Context, name string) (Lesson, error) {
	if err := f.mayChange(); err != nil {
		return Lesson{}, err
	}
	all, err := f.book().List()
	if err != nil {
		return Lesson{}, err
	}
	var (
		found lessons.Lesson
		ids   []string
	)
	for _, l := range all {
		if (name != "" && strings.HasPrefix(l.ID(), name) || l.Text == strings.TrimSpace(name)) && !slices.Contains(ids, l.ID()) {
			found, ids = l, append(ids, l.ID())
		}
	}
	switch len(ids) {
	case 0:
		return Lesson{}, invalidf("there is no lesson %q; lessons list shows their ids", name)
	case 1:
		return lessonOf(found), errors.Join(f.book().Remove(ctx, found), f.sendRules(ctx))
	default:
		return Lesson{}, invalidf("%q fits %d lessons; name one of %s", name, len(ids), text.List(ids))
	}
}

// answerWithLesson writes the lesson before it answers, since the answer may start
// an attempt at once. If the answer is refused after all, the lesson is taken back.
func (f *Factory) answerWithLesson(ctx context.Context, p *fold.Pipeline, answer *protocol.Answer, answered *protocol.Answered) (*Lesson, error) {
	trial := *answer
	trial.DryRun = true
	if err := f.ask(ctx, protocol.Request{Answer: &trial}, nil); err != nil {
		return nil, err
	}
	ask := p.Ask(answer.Ask)
	lesson := lessons.Lesson{
		Audience: lessons.Audience{Scope: lessons.Agent, Name: p.Bead(ask.Step).Agent()},
		Text:     answer.Answer.Note, Added: time.Now(), Fingerprint: ask.Fingerprint,
	}
	if lesson.Name == "" {
		return nil, invalidf("the step %s has no agent to take a lesson; answer without --lesson, and see lessons add --workflow", ask.Step)
	}
	if err := lesson.Check(); err != nil {
		return nil, invalid{err}
	}
	if f.OnCluster() && p.Home != f.remote().Home {
		return nil, invalidf("a lesson is a file of the checkout that the pipeline was started from, %s; give it there", p.Root)
	}
	book := lessons.Book{Project: project.Project(f.store.DecodeRoot(p.Root))}
	lesson, added, err := book.Add(ctx, lesson)
	if err != nil {
		return nil, err
	}
	if err = f.sendRules(ctx); err == nil {
		err = f.ask(ctx, protocol.Request{Answer: answer}, answered)
	}
	if err != nil && added {
		err = errors.Join(err, book.Remove(context.WithoutCancel(ctx), lesson), f.sendRules(ctx))
	}
	view := lessonOf(lesson)
	view.Known = !added
	return &view, err
}
