// Package cli is the factory command: flags in, calls to package factory, text
// or JSON out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ralphfactory/ralph-factory/agents/loop/models"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Exit statuses. An interruption exits with 128 plus its signal's number.
const (
	exitOK      = 0
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
)

// Streams are the command's standard input and outputs.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what every command shares.
type app struct {
	Streams
	// args is the whole command line, without the program.
	args []string
	now  func() time.Time
	// hurry ends at a second signal.
	hurry context.Context

	dir, state string
	cluster    clusterFlags
	debug      bool
	// token is the dashboard's token, or "" if the environment gave none.
	token string
	// started is set once the command line has been accepted.
	started bool
}

// exitStatus ends a command that has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line and returns its exit status.
func Main(args []string, streams Streams) int {
	ctx, hurry, stop := watchSignals()
	defer stop()
	a := &app{Streams: streams, args: args, now: time.Now, hurry: hurry, token: takeToken()}
	root := newRoot(a)
	root.SetArgs(append([]string{}, args...)) // Never nil, or cobra would read os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if signalled, ok := errors.AsType[interruption](context.Cause(ctx)); ok && err != nil {
		return signalled.status()
	}
	return a.report(cmd, err)
}

// report prints an error and returns its exit status.
func (a *app) report(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	prefix := "factory: "
	if _, positioned := errors.AsType[workflows.Errors](err); positioned {
		prefix = "" // Editors look for the position at the start of the line.
	}
	fmt.Fprintf(a.Err, "%s%s\n", prefix, text.Printable(err.Error()))
	if _, usage := errors.AsType[usageError](err); usage || !a.started {
		fmt.Fprintf(a.Err, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	a.adviseOnState(err)
	if errors.Is(err, factory.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "factory",
		Short: "Run coding agents unattended through parallel YAML pipelines",
		Long: `RALPH Factory runs coding agents and shell commands unattended, through parallel
YAML pipelines. It meets every failure with Retry, Ask, Log, Pause, Handoff.

A PIPELINE is its id, a unique prefix of it, or its name (the newest so named).
An ASK is its id, or a PIPELINE with one open Ask.

Exit status: 0 all completed; 1 aborted or failed; 2 bad usage or an invalid
file; 3 waiting for the operator; 130 interrupted by SIGINT, 143 by SIGTERM.`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "start from `DIR` instead of the current folder")
	flags.StringVar(&a.state, "state", "", "keep state in `DIR` (default $RALPH_STATE, else the project's own)")
	a.cluster.add(flags)
	flags.BoolVar(&a.debug, "debug", false, "show everything in a transcript, and the factory's own diagnostics on stderr")

	addGroup(root, "Start work:", newInit(a), newRun(a), newResume(a), newServe(a), newWorker(a), newValidate(a), newTasks(a), newGraph(a), newShow(a), newDoctor(a))
	addGroup(root, "See what happened:", newStatus(a), newWatch(a), newAsks(a), newFailures(a), newReport(a), newReview(a), newLogs(a), newEvents(a), newDiff(a), newProof(a))
	addGroup(root, "Step in:", append(newActions(a), newLessons(a), newShell(a), newGC(a))...)
	addGroup(root, "Keep the history:", newExport(a), newImport(a), newRepair(a))
	root.AddCommand(newVersion(a), newCompletion(a), newMCP(a))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// open opens the project. Only a Factory that drives needs to be closed.
func (a *app) open(ctx context.Context, slots int) (*factory.Factory, error) {
	level := zerolog.WarnLevel
	if a.debug {
		level = zerolog.DebugLevel
	}
	console := zerolog.ConsoleWriter{Out: a.Err, NoColor: true, TimeFormat: time.RFC3339}
	logger := zerolog.New(zerolog.SyncWriter(console)).Level(level).With().Timestamp().Logger()
	remote, err := a.cluster.open()
	if err != nil {
		return nil, err
	}
	self, _ := os.Executable() // Agents can do without it.
	return factory.Open(ctx, factory.Options{Dir: a.dir, StateDir: a.state, Slots: slots, Cluster: remote, Executable: self, OpenModel: models.Open, Logger: logger})
}

// withFactory makes a command's run function out of a function that needs the project.
func (a *app) withFactory(run func(context.Context, *factory.Factory, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		f, err := a.open(cmd.Context(), 0)
		if err != nil {
			return err
		}
		return run(cmd.Context(), f, args)
	}
}

func (a *app) warn(warning string) { fmt.Fprintln(a.Err, "factory: warning:", text.Line(warning)) }

func (a *app) notice(notice string) { fmt.Fprintln(a.Err, text.Line(notice)) }

// command returns how to call the factory again for the same project and state.
func (a *app) command() string {
	command := "factory"
	if a.dir != "" {
		command += " -C " + text.ShellWord(a.dir)
	}
	if a.state != "" {
		command += " --state " + text.ShellWord(a.state)
	}
	return command + a.cluster.again()
}

// takes accepts between least and most arguments, or any number more if most is negative.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; usage: factory %s", cmd.Use)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: factory %s", args[most], cmd.Use)
		default:
			return nil
		}
	}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
