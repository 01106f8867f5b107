package workflows

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/meter"
)

// Budget caps what a step or a pipeline may use. A zero field is no cap.
type Budget struct {
	USD float64 `json:"usd,omitempty"`
	// Tokens counts input, cached or not, and output.
	Tokens int64 `json:"tokens,omitempty"`
	// Time counts while an attempt runs.
	Time time.Duration `json:"time,omitempty"`
	// BilledOnly has caps in dollars leave out the notional cost of subscriptions.
	BilledOnly bool `json:"billed_only,omitempty"`
}

// budgetKeys returns readers that lay what they find over b.
func (d *decoder) budgetKeys(b *Budget) keys {
	return keys{
		"usd":         func(n *yaml.Node) { b.USD = d.allowance(n, "budget.usd") },
		"tokens":      func(n *yaml.Node) { b.Tokens = d.tokens(n, "budget.tokens") },
		"billed_only": func(n *yaml.Node) { b.BilledOnly = d.boolean(n, "budget.billed_only") },
		"time":        func(n *yaml.Node) { b.Time = d.limit(n, "budget.time") },
	}
}

func (d *decoder) budget(n *yaml.Node, b *Budget) {
	d.fields(n, schema{name: "a budget", keys: d.budgetKeys(b)})
}

// configBudget reads each pipeline's default, and the cap on all of them together.
func (d *decoder) configBudget(n *yaml.Node, c *Config) {
	readers := d.budgetKeys(&c.budget)
	readers["daily_usd"] = func(n *yaml.Node) { c.dailyUSD = d.allowance(n, "budget.daily_usd") }
	d.fields(n, schema{name: "a budget", keys: readers})
}

// dollars returns an amount that is not negative.
func (d *decoder) dollars(n *yaml.Node, what string) (amount float64, ok bool) {
	value, ok := d.word(n, what)
	amount, err := strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64)
	if ok && (err != nil || amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0)) {
		d.fail(n, "%s must be an amount of dollars such as 25 or 0.5, not %q", what, value)
		return 0, false
	}
	return amount, ok
}

// allowance is dollars that are more than zero.
func (d *decoder) allowance(n *yaml.Node, what string) float64 {
	amount, ok := d.dollars(n, what)
	if ok && amount == 0 {
		d.fail(n, "%s must be more than zero; leave it out for no cap", what)
	}
	return amount
}

var tokenCount = regexp.MustCompile(`^(\d[\d_]*)$|^(\d+(?:\.\d+)?)([kKM])$`)

func (d *decoder) tokens(n *yaml.Node, what string) int64 {
	value, ok := d.word(n, what)
	var count float64
	if m := tokenCount.FindStringSubmatch(value); m != nil {
		count, _ = strconv.ParseFloat(strings.ReplaceAll(m[1], "_", "")+m[2], 64)
		count *= map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6}[m[3]]
	}
	if ok && (count < 1 || count > 1e15) {
		d.fail(n, "%s must be a count such as 500000, 500k or 2M, not %q", what, value)
	}
	return int64(math.Round(count))
}

func (d *decoder) prices(n *yaml.Node) meter.Prices {
	prices := meter.Prices{}
	for _, e := range d.entries(n, "prices") {
		var price meter.Price
		readers := keys{}
		for key, rate := range map[string]*float64{
			"input": &price.Input, "output": &price.Output, "cache_read": &price.CacheRead, "cache_write": &price.CacheWrite,
		} {
			readers[key] = func(n *yaml.Node) { *rate, _ = d.dollars(n, key) }
		}
		if found := d.fields(e.value, schema{name: "a price", keys: readers}); found["input"] == nil || found["output"] == nil {
			d.fail(e.key, `the price of %q needs "input" and "output", in dollars for a million tokens`, e.key.Value)
		}
		prices[e.key.Value] = price
	}
	return prices
}
