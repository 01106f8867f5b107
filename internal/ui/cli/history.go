package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// fileArgument returns the path that a command was given, or "" for a standard stream.
func (a *app) fileArgument(args []string) string {
	switch {
	case len(args) == 0 || args[0] == "-":
		return ""
	case filepath.IsAbs(args[0]):
		return args[0]
	default:
		return filepath.Join(a.dir, args[0])
	}
}

func newExport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the whole history as JSON lines",
		Long: `Write the whole history as JSON lines, to FILE or else to stdout, for a backup or
for factory import. Logs, branches and worktrees are not part of it.`,
		Args: takes(0, 1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			if path := a.fileArgument(args); path != "" {
				return exportTo(ctx, f, path)
			}
			return f.Export(ctx, a.Out)
		}),
	}
}

// exportTo replaces an older backup only with a complete backup.
func exportTo(ctx context.Context, f *factory.Factory, path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return usagef("%s is not a plain file; leave it out to write to stdout", path)
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err = f.Export(ctx, draft); err == nil {
		err = draft.CloseAtomicallyReplace()
	}
	return errors.Join(err, draft.Cleanup())
}

func newImport(a *app) *cobra.Command {
	var opts factory.ImportOptions
	cmd := &cobra.Command{
		Use:   "import [FILE]",
		Short: "Load an exported history into an empty factory",
		Long: `Load what factory export wrote, from FILE or else from stdin, into a factory that
has no history yet. It is checked first, and stored whole or not at all.`,
		Args: takes(0, 1),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, args []string) error {
			from := a.In
			if path := a.fileArgument(args); path != "" {
				file, err := os.Open(path)
				if err != nil {
					return usageError{err}
				}
				defer file.Close()
				from = file
			} else if isTerminal(from) {
				return usagef("name the file to import, or pipe it in")
			}
			done, err := f.Import(ctx, from, opts)
			if err == nil {
				a.printImported(done)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&opts.AbortStranded, "abort-stranded", false, "abort the unfinished pipelines that cannot go on here")
	return cmd
}

func (a *app) printImported(done factory.Imported) {
	fmt.Fprintf(a.Out, "Imported %s, in %s. Logs, branches and worktrees do not travel with them.\n", text.Count(done.Pipelines, "pipeline"), text.Count(done.Events, "event"))
	if len(done.Aborted) > 0 {
		fmt.Fprintln(a.Out, "Aborted, since they cannot go on here:", text.Line(strings.Join(done.Aborted, ", ")))
	}
	if len(done.Unfinished) > 0 {
		fmt.Fprintf(a.Out, "%d unfinished. To carry on: %s resume\n", len(done.Unfinished), a.command())
	}
}

func newRepair(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "repair",
		Short: "Go on from what is left of a damaged journal",
		Long: `Read the whole journal. If it is damaged, keep a copy, go on from what is left,
and say what was lost. A whole journal is left as it is.`,
		Args: takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) error {
			done, err := f.Repair(ctx)
			if err == nil {
				a.printRepaired(done)
			}
			return err
		}),
	}
}

func (a *app) printRepaired(done factory.Repaired) {
	if done.Copy == "" {
		fmt.Fprintln(a.Out, "The journal is whole; nothing was changed.")
		return
	}
	fmt.Fprintf(a.Out, "Repaired the journal, which now holds %s. The damaged one is kept in %s\n", text.Count(done.Kept, "event"), text.Line(done.Copy))
	for _, span := range done.Lost {
		fmt.Fprintf(a.Out, "Lost: events %d to %d.\n", span.First, span.Last)
	}
	if done.Dropped > 0 {
		fmt.Fprintf(a.Out, "Dropped: %s that may depend on those.\n", text.Count(done.Dropped, "later event"))
	}
	for _, id := range done.Forgotten {
		fmt.Fprintf(a.Out, "Forgotten: the pipeline %s. Its logs and branch, if any, are kept.\n", text.Line(id))
	}
	for _, p := range done.SetBack {
		var again []string
		for _, b := range p.Beads {
			if b.State != beads.Done && b.State != beads.Skipped {
				again = append(again, b.Step)
			}
		}
		fmt.Fprintf(a.Out, "Set back: %s. Not known to be done: %s\n", action.Title(p), text.Line(cmp.Or(strings.Join(again, ", "), "none of its steps")))
	}
	if len(done.SetBack) > 0 {
		fmt.Fprintf(a.Out, "Answers and cancellations may be lost too, and steps may run again. Cancel what must not, then: %s resume\n", a.command())
	}
}

// adviseOnState follows an error with the way out, if the error is about the state folder.
func (a *app) adviseOnState(err error) {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		fmt.Fprintf(a.Err, "The disk is full. Nothing that was reported as done is lost: make room, and carry on with: %s resume\n", a.command())
	case errors.Is(err, factory.ErrDamaged):
		fmt.Fprintf(a.Err, "To keep a copy and go on from what is left: %s repair\n", a.command())
	}
}
