package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/meter"
)

// tally is what the attempt has used. Tokens and cost are reported apart, each for the whole session.
type tally struct {
	// earlier is what earlier attempts were told.
	earlier meter.Usage
	used    meter.Usage
	model   string
}

// countCost is called with the mutex locked.
func (t *turn) countCost(cost *sdk.Cost) {
	// A cost of 0 is also what agents give for a model whose price they do not know.
	if cost == nil || cost.Currency != "USD" || cost.Amount <= 0 {
		return
	}
	t.report.Conversation.Reported.CostUSD = &cost.Amount
	t.usage.used.CostUSD = meter.Usage{CostUSD: &cost.Amount}.Since(meter.Usage{CostUSD: t.usage.earlier.CostUSD}).CostUSD
	t.emitUsage()
}

func (t *turn) countTokens(response sdk.PromptResponse) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var used meter.Usage
	switch {
	case response.Usage == nil:
		used = t.usage.geminiTokens(response.Meta)
	case t.openCode: // OpenCode tells only of its last request.
		used = tokens(*response.Usage)
	default:
		total := tokens(*response.Usage)
		used = total.Since(t.usage.earlier)
		total.CostUSD = t.report.Conversation.Reported.CostUSD
		t.report.Conversation.Reported = total
	}
	if used.Tokens() > 0 {
		used.CostUSD = t.usage.used.CostUSD
		t.usage.used = used
		t.emitUsage()
	}
}

func (t *turn) emitUsage() {
	t.flush()
	t.report.Emit(agents.Event{Kind: agents.Usage, Usage: t.usage.used, Model: t.usage.model})
}

// tokens reads a report. Agents differ on whether the input includes the cached
// tokens, and the output the thinking. The total tells.
func tokens(u sdk.Usage) meter.Usage {
	count := func(n *int64) int64 { return max(0, *cmp.Or(n, new(int64))) }
	used := meter.Usage{
		InputTokens: count(&u.InputTokens), OutputTokens: count(&u.OutputTokens),
		CacheReadTokens: count(u.CachedReadTokens), CacheWriteTokens: count(u.CachedWriteTokens),
	}
	if cached := used.CacheReadTokens + used.CacheWriteTokens; used.Tokens()+cached <= u.TotalTokens || cached > used.InputTokens {
		used.InputTokens += cached
	}
	if thought := count(u.ThoughtTokens); used.Tokens()+thought <= u.TotalTokens {
		used.OutputTokens += thought
	}
	return used
}

// geminiTokens reads the extension in which Gemini CLI gives a turn's tokens.
func (t *tally) geminiTokens(meta sdk.Meta) meter.Usage {
	var quota struct {
		Tokens struct {
			Input  int64 `json:"input_tokens"`
			Output int64 `json:"output_tokens"`
		} `json:"token_count"`
		Models []struct{ Model string } `json:"model_usage"`
	}
	if meta.Get("quota", &quota) != nil {
		return meter.Usage{}
	}
	if len(quota.Models) == 1 {
		t.model = quota.Models[0].Model // The session's may be "auto".
	}
	return meter.Usage{InputTokens: max(0, quota.Tokens.Input), OutputTokens: max(0, quota.Tokens.Output)}
}
