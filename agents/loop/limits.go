package loop

import "github.com/ralphfactory/ralph-factory/meter"

const defaultIterations = 10

// Limits stop a run whose work is not verified. Any one of them stops it. Zero
// is no limit, but with none at all a run stops after 10 iterations.
//
// All but Iterations are checked after every model call. The tools of that call
// are still run, and the work is verified once more.
type Limits struct {
	Iterations int
	// Turns counts the model's replies, over all iterations.
	Turns int
	// Tokens counts input and output together.
	Tokens, InputTokens, OutputTokens int64
	// CostUSD needs a known price: without one, the run fails before its first call.
	CostUSD float64
}

// Stop is why a run ended.
type Stop string

// The reasons for a run to end.
const (
	Verified  Stop = "verified"
	Cancelled Stop = "cancelled"
	// Failed comes with an error.
	Failed Stop = "failed"

	IterationLimit   Stop = "iteration limit"
	TurnLimit        Stop = "turn limit"
	TokenLimit       Stop = "token limit"
	InputTokenLimit  Stop = "input token limit"
	OutputTokenLimit Stop = "output token limit"
	CostLimit        Stop = "cost limit"
)

// spent returns the limit that these turns and this usage have reached, or "".
func (l Limits) spent(turns int, u meter.Usage) Stop {
	cost, _ := u.Cost()
	switch {
	case reached(cost, l.CostUSD):
		return CostLimit
	case reached(u.Tokens(), l.Tokens):
		return TokenLimit
	case reached(u.InputTokens, l.InputTokens):
		return InputTokenLimit
	case reached(u.OutputTokens, l.OutputTokens):
		return OutputTokenLimit
	case reached(turns, l.Turns):
		return TurnLimit
	default:
		return ""
	}
}

func reached[N int | int64 | float64](used, limit N) bool { return limit > 0 && used >= limit }
