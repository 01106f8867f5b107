// Package meter counts what model calls consume, and what that costs.
//
// A cost that is not known is never taken for zero.
package meter

// Usage is what some model calls consumed. The zero value is no call at all.
// Its JSON form is stored in the journal.
type Usage struct {
	// InputTokens includes the tokens read from and written to the cache.
	InputTokens int64 `json:"input_tokens"`
	// OutputTokens includes the tokens spent on thinking.
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
	// CostUSD is nil if it is not known.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// Partial reports that CostUSD leaves out calls whose cost is not known.
	Partial bool `json:"partial,omitempty"`
	// NotionalUSD is the part of CostUSD that a subscription covers, so that nobody is billed for it.
	NotionalUSD float64 `json:"notional_usd,omitempty"`
}

// Tokens returns the input and the output together.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Cost returns as much of the cost as is known, and whether that is all of it.
func (u Usage) Cost() (usd float64, whole bool) {
	if u.CostUSD == nil {
		return 0, u.Tokens() == 0
	}
	return *u.CostUSD, !u.Partial
}

// Billed returns as much of the cost as is known, less its notional part.
func (u Usage) Billed() float64 {
	usd, _ := u.Cost()
	return max(0, usd-u.NotionalUSD)
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	sum := Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens + v.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		NotionalUSD:      u.NotionalUSD + v.NotionalUSD,
	}
	if u.CostUSD != nil || v.CostUSD != nil {
		a, allOfA := u.Cost()
		b, allOfB := v.Cost()
		sum.CostUSD, sum.Partial = new(a+b), !allOfA || !allOfB
	}
	return sum
}

// Since returns what a cumulative report adds to an earlier report. If any count
// has gone down, the counting has started afresh, and all of u is new.
func (u Usage) Since(earlier Usage) Usage {
	before, _ := earlier.Cost()
	if u.InputTokens < earlier.InputTokens || u.OutputTokens < earlier.OutputTokens || u.CostUSD != nil && *u.CostUSD < before {
		return u
	}
	u.InputTokens -= earlier.InputTokens
	u.OutputTokens -= earlier.OutputTokens
	u.CacheReadTokens = max(0, u.CacheReadTokens-earlier.CacheReadTokens)
	u.CacheWriteTokens = max(0, u.CacheWriteTokens-earlier.CacheWriteTokens)
	u.NotionalUSD = max(0, u.NotionalUSD-earlier.NotionalUSD)
	if u.CostUSD != nil {
		u.CostUSD = new(*u.CostUSD - before)
	}
	return u
}

// EstimateTokens guesses how many tokens a text takes, without a tokenizer. It
// errs on the high side: a token for every three bytes.
func EstimateTokens(text string) int { return (len(text) + 2) / 3 }
