package gemini

import (
	"path/filepath"
	"time"

	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/meter"
)

// stats are the token counts of one run.
type stats struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cached int64
	Models map[string]stats
}

// usage counts thinking, which only the total includes, as output.
func (s stats) usage() meter.Usage {
	return meter.Usage{InputTokens: s.Input, OutputTokens: max(s.Output, s.Total-s.Input), CacheReadTokens: s.Cached}
}

// mainModel returns the model that did most, beside the models that route and summarise.
func (s stats) mainModel() (main string) {
	for model, used := range s.Models {
		if used.Total > s.Models[main].Total {
			main = model
		}
	}
	return main
}

// record follows the CLI's own file of a conversation, since its stream gives
// usage only at the end.
type record struct {
	home string
	// start divides this run's replies from earlier ones.
	start time.Time
	file  headless.Follower

	// last is the id of the last reply that was counted. One is written again as its tools finish.
	last  string
	usage meter.Usage
	model string
}

// poll reports whether there was a new reply.
func (r *record) poll(conversation string) bool {
	before := r.last
	r.file.Each = r.read
	r.file.Poll(filepath.Join(r.home, sessionsFolder), "*/chats/session-*-"+conversation[:min(8, len(conversation))]+".jsonl")
	return r.last != before
}

func (r *record) read(line []byte) {
	var reply struct {
		ID, Model string
		Timestamp time.Time
		Tokens    *struct{ Total, Input, Output, Cached int64 }
	}
	if headless.Decode(line, &reply) && reply.Tokens != nil && reply.ID != r.last && reply.Timestamp.After(r.start) {
		t := reply.Tokens
		r.last, r.model = reply.ID, reply.Model
		r.usage = r.usage.Add(stats{Total: t.Total, Input: t.Input, Output: t.Output, Cached: t.Cached}.usage())
	}
}
