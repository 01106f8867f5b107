package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

func newCompletion(a *app) *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:       "completion SHELL",
		Short:     "Print the completion script for bash, zsh, fish or powershell",
		Example:   "  source <(factory completion bash)",
		Args:      takes(1, 1),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.Out, true)
			case "zsh":
				return root.GenZshCompletion(a.Out)
			case "fish":
				return root.GenFishCompletion(a.Out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.Out)
			default:
				return usagef("unknown shell %q%s", args[0], text.Choices(args[0], shells))
			}
		},
	}
}

// completePipelines offers pipelines, newest first, for the first most
// arguments, or for all if most is negative.
func (a *app) completePipelines(most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		f, err := a.open(cmd.Context(), 0)
		if err != nil || most >= 0 && len(args) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		pipelines, _ := f.Pipelines(cmd.Context()) // With an error there is nothing to offer.
		var offers []cobra.Completion
		for _, p := range slices.Backward(pipelines) {
			offers = append(offers, cobra.CompletionWithDesc(p.ID, p.Label()+", "+string(p.State)))
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeAnswer offers the open Asks, and then the chosen Ask's actions.
func (a *app) completeAnswer(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	f, err := a.open(cmd.Context(), 0)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	asks, _ := f.Asks(cmd.Context()) // With an error there is nothing to offer.
	var offers []cobra.Completion
	for _, ask := range asks {
		if len(args) == 0 {
			offers = append(offers, cobra.CompletionWithDesc(ask.ID, text.Line(ask.Label()+", step "+ask.Step)))
		} else if len(args) == 1 && slices.Contains([]string{ask.ID, ask.Pipeline, ask.Name}, args[0]) {
			for _, action := range ask.Actions {
				offers = append(offers, string(action))
			}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
