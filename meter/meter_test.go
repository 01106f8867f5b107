package meter

import (
	"math"
	"testing"
)

func TestUnknownCostIsNeverZero(t *testing.T) {
	priced, unpriced := Usage{InputTokens: 1, CostUSD: new(2.0)}, Usage{InputTokens: 1}
	for name, c := range map[string]struct {
		sum   Usage
		usd   float64
		whole bool
	}{
		"both priced":     {priced.Add(priced), 4, true},
		"one priced":      {unpriced.Add(priced), 2, false},
		"stays partial":   {priced.Add(unpriced).Add(priced), 4, false},
		"neither priced":  {unpriced.Add(unpriced), 0, false},
		"no call is free": {Usage{}.Add(priced), 2, true},
	} {
		if usd, whole := c.sum.Cost(); usd != c.usd || whole != c.whole {
			t.Errorf("%s: got %v, %v", name, usd, whole)
		}
	}
}

func TestCumulativeReportIsChargedOnce(t *testing.T) {
	first := Usage{InputTokens: 1_000_000, CostUSD: new(3.0)}
	if got := (Usage{InputTokens: 1_001_000, CostUSD: new(3.5)}).Since(first); got.InputTokens != 1000 || *got.CostUSD != 0.5 {
		t.Errorf("got %+v", got)
	}
	if got := (Usage{InputTokens: 700}).Since(first); got.InputTokens != 700 {
		t.Errorf("a count that started afresh: got %+v", got)
	}
}

func TestCacheIsPricedApart(t *testing.T) {
	u := Usage{InputTokens: 1_000_000, CacheReadTokens: 600_000, CacheWriteTokens: 100_000, OutputTokens: 10_000}
	for price, want := range map[Price]float64{{3, 15, 0.3, 3.75}: 0.9 + 0.18 + 0.375 + 0.15, {Input: 3, Output: 15}: 3.15} {
		if got := price.Cost(u); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v: got %v, want %v", price, got, want)
		}
	}
}

func TestLookup(t *testing.T) {
	own := Prices{"gpt-5": {Input: 7}, "local/gpt-5": {}}
	for model, want := range map[string]float64{
		"anthropic/claude-haiku-4-5-20251001": 1, "claude-sonnet-4-5[1m]": 3, "gpt-5-2025-08-07": 7, "local/gpt-5": 0,
	} {
		if price, known := own.Lookup(model); !known || price.Input != want {
			t.Errorf("%s: got %+v, %v", model, price, known)
		}
	}
	for _, model := range []string{"", "gpt-5-unheard-of"} {
		if u := own.Priced(model, Usage{InputTokens: 5}); u.CostUSD != nil {
			t.Errorf("%q costs %v", model, *u.CostUSD)
		}
	}
}
