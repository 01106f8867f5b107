package text

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/ralphfactory/ralph-factory/meter"
)

// Cost returns a usage's cost. A cost that is not known is never shown as zero.
// What a subscription covers is marked as notional.
func Cost(u meter.Usage) string {
	switch {
	case u.NotionalUSD == 0:
		return wholeCost(u)
	case u.Billed() < 0.005:
		return wholeCost(u) + " notional"
	default:
		return fmt.Sprintf("%s ($%.2f billed)", wholeCost(u), u.Billed())
	}
}

func wholeCost(u meter.Usage) string {
	switch usd, whole := u.Cost(); {
	case u == meter.Usage{}:
		return "-"
	case u.CostUSD == nil:
		return "unknown"
	case !whole:
		return fmt.Sprintf("$%.2f + unknown", usd)
	case usd > 0 && usd < 0.01:
		return "<$0.01"
	default:
		return fmt.Sprintf("$%.2f", usd)
	}
}

// Table returns rows in columns, each cell as one printable line.
func Table(rows [][]string) string {
	var aligned, trimmed strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // A Builder does not fail.
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(&trimmed, strings.TrimRight(line, " \n"))
	}
	return trimmed.String()
}
