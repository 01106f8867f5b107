package loop_test

import (
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/agents/loop"
)

// guesser stands in for a provider's model, so that the example needs no key.
type guesser struct{ guess int }

func (*guesser) Name() string { return "guesser" }

func (g *guesser) Generate(_ context.Context, r loop.Request) (loop.Reply, error) {
	if last := r.Messages[len(r.Messages)-1]; len(last.Outputs) > 0 {
		return loop.Reply{Text: fmt.Sprint("I set it to ", g.guess, ".")}, nil
	}
	g.guess++
	return loop.Reply{Calls: []loop.Call{{Tool: "set", Args: fmt.Sprintf(`{"value": %d}`, g.guess)}}}, nil
}

func Example() {
	type setArgs struct {
		Value int `json:"value" jsonschema:"Where to turn the dial."`
	}
	var dial int
	agent := loop.Agent{
		Model: &guesser{},
		Tools: []loop.Tool{loop.NewTool("set", "Turn the dial.", func(_ context.Context, a setArgs) (string, error) {
			dial = a.Value
			return "turned", nil
		})},
		Verify: func(context.Context, loop.Iteration) (loop.Verdict, error) {
			return loop.Verdict{Passed: dial == 3, Reason: fmt.Sprint("the dial is at ", dial)}, nil
		},
		Limits: loop.Limits{Iterations: 5, Tokens: 100_000},
	}
	result, err := agent.Run(context.Background(), "Open the safe.")
	fmt.Println(result.Stop, len(result.Iterations), result.Text, err)
	// Output: verified 3 I set it to 3. <nil>
}
