package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

func newDoctor(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the state folder and the agents, and say what to do",
		Long: `Check git, the project's files, the state folder, and which agents are installed.
It exits 1 if anything stands in the way of the project's workflows.`,
		Args: takes(0, 0),
		RunE: a.withFactory(func(ctx context.Context, f *factory.Factory, _ []string) (err error) {
			for _, finding := range f.Diagnose(ctx) {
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
		}),
	}
}
