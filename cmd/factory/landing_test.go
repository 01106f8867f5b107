package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const ownFile = `land: merge
land_check: test -f "$RALPH_PIPELINE.txt"
agents: {a: {use: command, command: echo changed > "$RALPH_PIPELINE.txt"}}
steps: {id: a, agent: a, produces: "{{pipeline.id}}.txt"}
`

func TestSixteenPipelinesAllLand(t *testing.T) {
	t.Parallel()
	const pipelines = 16
	for _, commands := range []int{1, 4} {
		t.Run(fmt.Sprint(commands, " commands"), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{"w.yaml": ownFile})
			p.shell(commitAll)
			var runs []*running
			for range commands {
				runs = append(runs, p.start(append([]string{"run", "--slots=16"}, slices.Repeat([]string{"w.yaml"}, pipelines/commands)...)...))
			}
			for _, run := range runs {
				run.exits(0)
			}

			ids := slices.Sorted(slices.Values(strings.Fields(p.fields("id", "status", "--json"))))
			each := func(format string) (lines string) {
				for _, id := range ids {
					lines += fmt.Sprintf(format, id)
				}
				return lines
			}
			p.expect("states", p.fields("state", "status", "--json"), strings.Repeat("completed\n", pipelines))
			p.expect("failures", p.fields("error", "failures", "--json"), "")
			p.expect("what has landed", p.shell("git grep changed main -- '*.txt'"), each("main:%s.txt:changed\n"))
			p.expect("the checkout", p.shell("git status --porcelain"), "")
			p.expect("refs", p.shell("git for-each-ref --format='%(refname)'"), "refs/heads/main\n"+each("refs/heads/ralph/%s\n"))
			p.expect("worktrees", p.shell("ls ~/.local/state/ralph/*/worktrees"), each("%s\n"))
		})
	}
}
