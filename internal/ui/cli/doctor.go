package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

func newDoctor(a *app) *cobra.Command {
	var try bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the state folder and the agents, and say what to do",
		Long: `Check git, the project's files, the state folder, and which agents are installed.
It exits 1 if anything stands in the way of the project's workflows.`,
		Args: takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) error {
			if try {
				fmt.Fprintln(a.Out, "Each agent will do one tiny step in a scratch repository. That calls its model, and costs a little.")
			}
			findings := f.Diagnose(ctx)
			last := findings[len(findings)-1]
			err := a.printFindings(findings[:len(findings)-1])
			if try {
				err = cmp.Or(a.printFindings(f.TryAgents(ctx)), err)
			}
			fmt.Fprintf(a.Out, "\nThe %s %s.\n", last.Subject, text.Line(strings.TrimPrefix(strings.TrimSuffix(last.Detail+"; "+last.Advice, "; "), "they ")))
			return err
		}),
	}
	cmd.Flags().BoolVar(&try, "try", false, "have each agent do one tiny real step, which costs a little")
	return cmd
}

// printFindings returns the exit status for a problem among them, or nil.
func (a *app) printFindings(findings []factory.Finding) (err error) {
	for _, finding := range findings {
		mark := "ok"
		switch {
		case finding.Problem:
			mark, err = "PROBLEM", exitStatus(exitFailed)
		case finding.Advice != "":
			mark = "note"
		}
		fmt.Fprintf(a.Out, "%-8s %s: %s\n", mark, text.Line(finding.Subject), text.Line(finding.Detail))
		if finding.Advice != "" {
			fmt.Fprintf(a.Out, "%-8s -> %s\n", "", text.Line(finding.Advice))
		}
	}
	return err
}
