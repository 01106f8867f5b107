package codex

import (
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/meter"
)

// tokens are a conversation's so far. Input includes the cache, and output the reasoning.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokens) usage() meter.Usage {
	return meter.Usage{InputTokens: t.Input, OutputTokens: t.Output, CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite}
}

// rollout follows Codex's own record of a conversation. The stream never names
// the model, and gives usage only at the end of a turn that succeeds.
type rollout struct {
	home  string
	file  headless.Follower
	model string
	total meter.Usage
	// covered reports that the last reply came with a plan's limits, and within them. Beyond them, credits are spent.
	covered bool
}

// window is how much of one of a plan's limits has been used.
type window struct {
	Percent float64 `json:"used_percent"`
}

func (w *window) full() bool { return w != nil && w.Percent >= 100 }

func (r *rollout) poll(conversation string) {
	r.file.Each = r.read
	r.file.Poll(filepath.Join(r.home, "sessions"), "*/*/*/rollout-*-"+conversation+".jsonl")
}

func (r *rollout) read(line []byte) {
	var record struct {
		Type    string
		Payload struct {
			Type, Model string
			Info        struct {
				Total tokens `json:"total_token_usage"`
			}
			Limits struct{ Primary, Secondary *window } `json:"rate_limits"`
		}
	}
	switch p := &record.Payload; {
	case !headless.Decode(line, &record):
	case record.Type == "turn_context":
		r.model = p.Model
	case p.Type == "token_count" && p.Info.Total.Input > r.total.InputTokens: // An overflow is recorded as zeros.
		r.total = p.Info.Total.usage()
		r.covered = p.Limits.Primary != nil && !p.Limits.Primary.full() && !p.Limits.Secondary.full()
	}
}
