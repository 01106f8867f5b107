package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func newLessons(a *app) *cobra.Command {
	cmd := newLessonsList(a)
	cmd.Use, cmd.Aliases, cmd.Short = "lessons", nil, "Add, list and remove the lessons that agents read"
	cmd.Long = `Lessons are plain Markdown in the project's .ralph folder, to be reviewed and
committed. The next attempt of any pipeline has them in its prompt.`
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q%s", args[0], text.Choices(args[0], []string{"add", "list", "remove"}))
		}
		return nil
	}
	cmd.AddCommand(newLessonsAdd(a), newLessonsList(a), newLessonsRemove(a))
	return cmd
}

func newLessonsAdd(a *app) *cobra.Command {
	var (
		lesson          factory.Lesson
		agent, workflow string
		all, router     bool
	)
	cmd := &cobra.Command{
		Use:     "add (--agent NAME | --workflow NAME | --all | --router) TEXT",
		Short:   "Add a lesson",
		Example: "  factory lessons add --agent builder 'Run make generate before the tests.'",
		Args:    takes(1, -1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			scopes := 0
			for scope, given := range map[string]bool{"agent": agent != "", "workflow": workflow != "", "all": all, "router": router} {
				if given {
					lesson.Scope, scopes = scope, scopes+1
				}
			}
			if scopes != 1 {
				return usagef("say whom the lesson is for, with one of --agent NAME, --workflow NAME, --all and --router")
			}
			lesson.Name, lesson.Text = agent+workflow, strings.Join(args, " ")
			added, err := f.AddLesson(ctx, lesson)
			if err == nil {
				fmt.Fprintln(a.Out, action.LessonAdded(added))
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&agent, "agent", "", "for the agent `NAME`")
	flags.StringVar(&workflow, "workflow", "", "for every agent of the workflow `NAME`")
	flags.BoolVar(&all, "all", false, "for every agent")
	flags.BoolVar(&router, "router", false, "a note for operators, which no agent reads")
	flags.StringVar(&lesson.Fingerprint, "failure", "", "the `FINGERPRINT` of the failure that it is to prevent")
	return cmd
}

func newLessonsList(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the lessons, and whether their failures have come back",
		Args:    takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) error {
			lessons, err := f.Lessons(ctx)
			switch {
			case err != nil:
				return err
			case asJSON:
				return jsonview.Lessons(a.Out, lessons)
			case len(lessons) == 0:
				fmt.Fprintf(a.Out, "No lessons yet. Add one with: %s lessons add --agent NAME TEXT\n", a.command())
			}
			paragraphs(a.Out, lessons, a.printLesson)
			return nil
		}),
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func (a *app) printLesson(l factory.Lesson) {
	fmt.Fprintf(a.Out, "%s  %s, in %s", l.ID, text.Line(l.Scope+" "+l.Name), text.Line(l.File))
	if !l.Added.IsZero() {
		fmt.Fprintf(a.Out, ", since %s", clock(l.Added))
	}
	fmt.Fprintf(a.Out, "\n%s\n", quote(l.Text))
	switch fingerprint := text.Line(l.Fingerprint); {
	case fingerprint == "":
		fmt.Fprintln(a.Out, "  It is tied to no failure.")
	case l.Recurrences == 0:
		fmt.Fprintf(a.Out, "  Its failure (%s) has not come back.\n", fingerprint)
	default:
		fmt.Fprintf(a.Out, "  Its failure (%s) has come back %s, last at %s.\n", fingerprint, text.Count(l.Recurrences, "time"), clock(l.Recurred))
	}
}

func newLessonsRemove(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "remove LESSON",
		Aliases: []string{"rm"},
		Short:   "Remove a lesson, named by its id or its text",
		Args:    takes(1, 1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			removed, err := f.RemoveLesson(ctx, args[0])
			if err == nil {
				fmt.Fprintf(a.Out, "Removed lesson %s from %s:\n%s\n", removed.ID, text.Line(removed.File), quote(removed.Text))
			}
			return err
		}),
	}
}
