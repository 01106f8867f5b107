package meter

import (
	"cmp"
	"regexp"
	"strings"
)

// Price is a model's rates, in US dollars for a million tokens. Its JSON form
// is stored in the journal.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// A cache rate of zero stands for the input rate.
	CacheRead  float64 `json:"cache_read,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`
}

// Cost returns what u's tokens cost at this price.
func (p Price) Cost(u Usage) float64 {
	fresh := max(0, u.InputTokens-u.CacheReadTokens-u.CacheWriteTokens)
	return (float64(fresh)*p.Input +
		float64(u.CacheReadTokens)*cmp.Or(p.CacheRead, p.Input) +
		float64(u.CacheWriteTokens)*cmp.Or(p.CacheWrite, p.Input) +
		float64(u.OutputTokens)*p.Output) / 1e6
}

// Prices are rates by model, laid over the built-in ones. Nil is the built-in table alone.
type Prices map[string]Price

// variant matches what a model's name may end in without changing its price.
var variant = regexp.MustCompile(`([-@]\d{8}|-\d{4}-\d\d-\d\d|-latest)?(\[\w+\])?$`)

// Lookup returns a model's price. The name may have a provider before it and a
// date after it, as in "anthropic/claude-haiku-4-5-20251001".
func (p Prices) Lookup(model string) (Price, bool) {
	bare := model[strings.LastIndexByte(model, '/')+1:]
	for _, table := range []Prices{p, listPrices} {
		for _, name := range []string{model, bare, variant.ReplaceAllString(model, ""), variant.ReplaceAllString(bare, "")} {
			if price, ok := table[name]; ok {
				return price, true
			}
		}
	}
	return Price{}, false
}

// Priced returns u with its cost filled in, if it lacks one and the model's price is known.
func (p Prices) Priced(model string, u Usage) Usage {
	if price, known := p.Lookup(model); known && u.CostUSD == nil && u.Tokens() > 0 {
		u.CostUSD = new(price.Cost(u))
	}
	return u
}
