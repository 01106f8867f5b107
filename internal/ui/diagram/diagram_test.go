package diagram

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/workflows"
)

func awkward() *workflows.Workflow {
	const odd = `a"] --> <b>&lt; \N %s #`
	return &workflows.Workflow{Name: `w"\`, Steps: []workflows.Step{
		{ID: "end", Agent: "builder", Iterations: 3},
		{ID: odd, Needs: []string{"end"}, Run: "true", Advisory: true},
		{ID: "4.10 direction LR 頁", Needs: []string{"end", odd}, Approve: "Ship?", OnReject: &workflows.Rework{Goto: "end", Max: 2}},
	}}
}

func TestMermaid(t *testing.T) {
	const want = `flowchart TD
  s_end("end<br/>agent builder, loop")
  s2["a#34;#93; #45;#45;#62; #60;b#62;#38;lt#59; #92;N #37;s #35;<br/>run, advisory"]
  s3{{"4.10 direction#32;LR 頁<br/>approval"}}
  s_end --> s2
  s_end --> s3
  s2 --> s3
  s3 -.->|"rework, at most 2"| s_end
`
	if got := Mermaid(awkward()); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestDOT(t *testing.T) {
	const want = `digraph "w\"\\" {
  "end" [label="end\nagent builder, loop", shape=box, style=rounded];
  "a\"] --> <b>&amp;lt; \\N %s #" [label="a\"] --> <b>&amp;lt; \\N %s #\nrun, advisory", shape=box];
  "4.10 direction LR 頁" [label="4.10 direction LR 頁\napproval", shape=hexagon];
  "end" -> "a\"] --> <b>&amp;lt; \\N %s #";
  "end" -> "4.10 direction LR 頁";
  "a\"] --> <b>&amp;lt; \\N %s #" -> "4.10 direction LR 頁";
  "4.10 direction LR 頁" -> "end" [label="rework, at most 2", style=dashed, constraint=false];
}
`
	if got := DOT(awkward()); got != want {
		t.Errorf("got\n%s", got)
	}
}
