package main

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// sandboxSteps is how many attempts a round averages over.
const sandboxSteps = 20

// sandbox compares the same agent steps with the sandbox on and off. An attempt starts two confined processes: the agent and its check.
func (b *bench) sandbox(ctx context.Context) (string, bool, error) {
	got, err := interleave(ctx, b.rounds, b.attempts("on"), b.attempts("off"))
	if err != nil {
		return "", false, err
	}
	on, off := got[0].seconds*1000/sandboxSteps, got[1].seconds*1000/sandboxSteps
	return fmt.Sprintf("%.0f ms more: %.0f ms against %.0f ms", on-off, on, off), on-off <= 50, nil
}

// attempts runs agent steps in a row, in a new repository.
func (b *bench) attempts(sandbox string) trial {
	return func(ctx context.Context) (sample, error) {
		p, err := b.newProject(0, "")
		workflow := fmt.Appendf(nil, "sandbox: %s\ndefaults: {proof: off}\nagents: {a: {use: command, command: date +%%s%%N > file}}\nsteps:\n", sandbox)
		for i := range sandboxSteps {
			workflow = fmt.Appendf(workflow, "  - {id: s%d, agent: a, produces: file, verify: 'true'}\n", i)
		}
		if err := errors.Join(err, os.WriteFile(p.path("w.yaml"), workflow, 0o600)); err != nil {
			return sample{}, err
		}
		if err := p.shell(ctx, "echo transcript > .gitignore; git init -q; git config user.name b; git config user.email b@localhost; git add -A; git commit -qm start"); err != nil {
			return sample{}, err
		}
		return p.command(runArgs(1)...)(ctx)
	}
}
