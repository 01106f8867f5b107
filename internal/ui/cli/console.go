package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/models"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/internal/ui/transcript"
	"github.com/ralphfactory/ralph-factory/internal/ui/tui"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// summaryAgent names the agent of the configuration whose model sums up long output.
const summaryAgent = "summary"

func addWidthFlag(cmd *cobra.Command, width *positive) {
	cmd.Flags().Var(width, "width", "lay text out for `N` columns (default $COLUMNS, else the terminal's)")
}

// console is where run and resume show their pipelines.
type console struct {
	out  io.Writer
	opts transcript.Options
	// inline is nil except on a terminal.
	inline *tui.Inline
}

// newConsole also has the app's own messages keep clear of the footer.
func (a *app) newConsole(ctx context.Context, opts driveOptions) *console {
	d := display.New(a.Out, int(opts.width), os.Getenv)
	c := &console{out: a.Out, opts: transcript.Options{Display: d, Command: a.command(), Quiet: opts.quiet && !a.debug, Debug: a.debug}}
	c.inline = tui.NewInline(d, a.In, c.opts.Quiet)
	if c.inline != nil {
		c.out = c.inline.Above(a.Out)
		if isTerminal(a.Err) {
			a.Err = c.inline.Above(a.Err)
		}
	}
	if d.AISummary {
		if model, err := a.summaryModel(); err != nil {
			a.warn("there will be no AI summaries: " + err.Error())
		} else {
			c.opts.Summarise = transcript.Summariser(ctx, model)
		}
	}
	return c
}

func (a *app) summaryModel() (loop.Model, error) {
	root, err := project.Find(a.dir)
	if err != nil {
		return nil, err
	}
	config, err := workflows.LoadConfig(root.ConfigFile())
	if err != nil {
		return nil, err
	}
	agent := config.Agents[summaryAgent]
	if agent.Use != "loop" {
		return nil, errors.New("the configuration needs an agent " + summaryAgent + ": {use: loop, model: PROVIDER/MODEL}")
	}
	env := map[string]string{}
	for name, value := range agent.Env {
		env[name], err = envref.Expand(value, os.LookupEnv)
		if err != nil {
			return nil, err
		}
	}
	return models.Open(loop.Endpoint{Model: agent.Model, BaseURL: agent.BaseURL, Getenv: func(name string) string {
		if value, own := env[name]; own {
			return value
		}
		return os.Getenv(name)
	}})
}

func (c *console) follow(ctx context.Context, f *factory.Factory, ids []string, opts factory.FollowOptions) ([]factory.Pipeline, error) {
	if c.inline == nil {
		return f.Follow(ctx, opts)
	}
	return c.inline.Follow(ctx, f, ids, opts)
}

// suspend calls pause with the terminal and the store let go of.
func (c *console) suspend(f *factory.Factory, pause func()) {
	if c.inline == nil {
		f.Suspend(pause)
	} else {
		c.inline.Suspend(func() { f.Suspend(pause) })
	}
}
