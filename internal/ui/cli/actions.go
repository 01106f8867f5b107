package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// newActions returns a command for each row of the table of actions.
func newActions(a *app) (commands []*cobra.Command) {
	for _, row := range action.All() {
		commands = append(commands, newAction(a, row))
	}
	return commands
}

func newAction(a *app, row action.Action) *cobra.Command {
	cmd := &cobra.Command{Use: row.Name + " " + strings.ToUpper(string(row.On)), Short: row.Short, Long: row.Long, Example: row.Example}
	var (
		least, mostSubjects = 1, 1
		positional          []string
		texts               = map[string]*string{}
		switches            = map[string]*bool{}
	)
	for _, p := range row.Params {
		switch p.Kind {
		case action.Text:
			texts[p.Name] = cmd.Flags().String(p.Name, "", p.Usage)
		case action.Switch:
			switches[p.Name] = cmd.Flags().Bool(p.Name, false, p.Usage)
		case action.Argument:
			cmd.Use += " " + strings.ToUpper(p.Name)
			positional, least = append(positional, p.Name), least+1
		case action.Step:
			cmd.Use += " [" + strings.ToUpper(p.Name) + "]"
			positional = append(positional, p.Name)
		}
	}
	if row.Several {
		cmd.Use = fmt.Sprintf("%s [%s...]", row.Name, strings.ToUpper(string(row.On)))
		least, mostSubjects = 0, -1
	}
	cmd.Args, cmd.ValidArgsFunction = takes(least, mostSubjects+len(positional)), a.completePipelines(mostSubjects)
	if row.On == action.Ask {
		cmd.ValidArgsFunction = a.completeAnswer
	}
	var driving driveOptions
	if row.Drives {
		driving.addFlags(cmd)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := requestOf(row, a.command(), args, positional)
		for name, value := range texts {
			request.Texts[name] = *value
		}
		for name, value := range switches {
			request.Switches[name] = *value
		}
		return a.act(cmd.Context(), row, request, driving)
	}
	return cmd
}

// act carries out an action, and follows the pipelines that it has reopened, if any.
func (a *app) act(ctx context.Context, row action.Action, request action.Request, driving driveOptions) error {
	var result action.Result
	do := func(ctx context.Context, f *factory.Factory) (_ []factory.Pipeline, err error) {
		result, err = row.Do(ctx, f, request)
		if err != nil {
			return nil, err
		}
		return result.Driven, a.printResult(result, row.Drives)
	}
	if row.Drives {
		driving.fulfilled = func(p factory.Pipeline) bool { return result.Fulfilled == nil || result.Fulfilled(p) }
		return a.drive(ctx, driving, do)
	}
	f, err := a.open(ctx, 0)
	if err == nil {
		_, err = do(ctx, f)
	}
	return err
}

// requestOf divides a command's arguments between its subjects and the named positional parameters.
func requestOf(row action.Action, command string, args, positional []string) action.Request {
	if row.Several {
		return action.NewRequest(command, args...)
	}
	request := action.NewRequest(command, args[0])
	for i, arg := range args[1:] {
		request.Texts[positional[i]] = arg
	}
	return request
}

// printResult fails, after printing every line, if any line tells of a problem.
// A command that drives keeps stdout for its transcript.
func (a *app) printResult(result action.Result, drives bool) (err error) {
	out := a.Out
	if drives {
		out = a.Err
	}
	for _, line := range result.Lines {
		if line.Problem {
			fmt.Fprintln(a.Err, line.Text)
			err = exitStatus(exitFailed)
		} else {
			fmt.Fprintln(out, line.Text)
		}
	}
	return err
}
