package operator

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
	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/project/lessons"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Lesson is one that the operator has just given.
type Lesson struct {
	lessons.Lesson
	// Known reports that its file had it already.
	Known bool
}

// AddLesson writes a lesson, with any secret masked, where the next attempt of any pipeline reads it.
func AddLesson(ctx context.Context, s *site.Site, lesson lessons.Lesson) (Lesson, error) {
	if err := s.MayChange(); err != nil {
		return Lesson{}, err
	}
	config, err := workflows.LoadConfig(s.Project.ConfigFile())
	if err != nil {
		return Lesson{}, protocol.Invalid(err)
	}
	lesson.Text, lesson.Added = secret.New(s.Env, config.Secrets).String(lesson.Text), time.Now()
	if err := lesson.Check(); err != nil {
		return Lesson{}, protocol.Invalid(err)
	}
	if err := checkAudience(ctx, s, lesson.Audience, config); err != nil {
		return Lesson{}, err
	}
	lesson, added, err := lessons.Book{Project: s.Project}.Add(ctx, lesson)
	if err == nil {
		err = s.Transport.SendRules(ctx)
	}
	return Lesson{lesson, !added}, err
}

// withLesson keeps an answer's note as a lesson and then calls send, in that
// order because the answer may start an attempt at once. If the answer is
// refused after all, the lesson is taken back.
func withLesson(ctx context.Context, s *site.Site, p *fold.Pipeline, answer protocol.Answer, send func() error) (*Lesson, error) {
	if err := dryRun(ctx, s.Client, answer); err != nil {
		return nil, err
	}
	ask := p.Ask(answer.Ask)
	lesson := lessons.Lesson{
		Audience: lessons.Audience{Scope: lessons.Agent, Name: p.Bead(ask.Step).Agent()},
		Text:     answer.Answer.Note, Added: time.Now(), Fingerprint: ask.Fingerprint,
	}
	if lesson.Name == "" {
		return nil, protocol.Invalidf("the step %s has no agent to take a lesson; answer without --lesson, and see lessons add --workflow", ask.Step)
	}
	if err := lesson.Check(); err != nil {
		return nil, protocol.Invalid(err)
	}
	root, here := s.Transport.Checkout(p)
	if !here {
		return nil, protocol.Invalidf("a lesson is a file of the checkout that the pipeline was started from, %s; give it there", root)
	}
	book := lessons.Book{Project: root}
	lesson, added, err := book.Add(ctx, lesson)
	if err != nil {
		return nil, err
	}
	err = s.Transport.SendRules(ctx)
	if err == nil {
		err = send()
	}
	if err != nil && added {
		err = errors.Join(err, book.Remove(context.WithoutCancel(ctx), lesson), s.Transport.SendRules(ctx))
	}
	return &Lesson{lesson, !added}, err
}

// RemoveLesson takes out the lesson that has this id, a unique prefix of it, or this text.
func RemoveLesson(ctx context.Context, s *site.Site, name string) (lessons.Lesson, error) {
	if err := s.MayChange(); err != nil {
		return lessons.Lesson{}, err
	}
	book := lessons.Book{Project: s.Project}
	all, err := book.List()
	if err != nil {
		return lessons.Lesson{}, err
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
		return lessons.Lesson{}, protocol.Invalidf("there is no lesson %q; lessons list shows their ids", name)
	case 1:
		return found, errors.Join(book.Remove(ctx, found), s.Transport.SendRules(ctx))
	default:
		return lessons.Lesson{}, protocol.Invalidf("%q fits %d lessons; name one of %s", name, len(ids), text.List(ids))
	}
}

// checkAudience refuses a name that nothing in the project bears, since nobody would read its lesson.
func checkAudience(ctx context.Context, s *site.Site, a lessons.Audience, config workflows.Config) error {
	book := lessons.Book{Project: s.Project}
	known := book.Audiences()
	for name := range config.Agents {
		known = append(known, lessons.Audience{Scope: lessons.Agent, Name: name})
	}
	for _, name := range builtin.Agents() {
		known = append(known, lessons.Audience{Scope: lessons.Agent, Name: name})
	}
	for _, file := range builtin.Workflows() {
		known = append(known, lessons.Audience{Scope: lessons.Workflow, Name: project.Name(file)})
	}
	if slices.Contains(known, a) {
		return nil
	}
	run, err := site.Read(ctx, s.Client, func(v site.View) ([]lessons.Audience, error) { return audiencesOf(v.State), nil })
	known = slices.Concat(known, run, book.Declared())
	if err != nil || slices.Contains(known, a) {
		return err
	}
	var names []string
	for _, other := range known {
		if other.Scope == a.Scope {
			names = append(names, other.Name)
		}
	}
	slices.Sort(names)
	return protocol.Invalidf("the project has no %s %q%s (for one that is yet to come, create %s first)",
		a.Scope, a.Name, text.Choices(a.Name, slices.Compact(names)), a.File())
}

// audiencesOf returns the workflows and agents of every pipeline.
func audiencesOf(state *fold.State) (audiences []lessons.Audience) {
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
