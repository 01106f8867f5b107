package workflows

import (
	"maps"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// settings are the keys that may stand under defaults and on a step. They are
// layered: built in, configuration, workflow, step.
type settings struct {
	ladder      escalation.Policy
	timeout     time.Duration
	idleTimeout time.Duration
	proof       ProofMode
	// billedOnly is set under budget, and reaches the budgets of steps in the same way.
	billedOnly bool
	// sandbox has a key of its own, and does too.
	sandbox confinement
}

func builtInSettings() settings {
	return settings{
		ladder:      escalation.Policy{Attempts: 3, Backoff: time.Second, MaxWait: 12 * time.Hour},
		timeout:     time.Hour,
		idleTimeout: 10 * time.Minute,
	}
}

func (d *decoder) defaults(n *yaml.Node, s *settings) {
	d.fields(n, schema{name: "defaults", keys: d.settingKeys(s)})
}

// settingKeys returns readers that lay what they find over s.
func (d *decoder) settingKeys(s *settings) keys {
	return keys{
		"attempts":     func(n *yaml.Node) { s.ladder.Attempts = d.count(n, "attempts") },
		"backoff":      func(n *yaml.Node) { s.ladder.Backoff, _ = d.duration(n, "backoff") },
		"max_wait":     func(n *yaml.Node) { s.ladder.MaxWait, _ = d.duration(n, "max_wait") },
		"timeout":      func(n *yaml.Node) { s.timeout = d.limit(n, "timeout") },
		"idle_timeout": func(n *yaml.Node) { s.idleTimeout = d.limit(n, "idle_timeout") },
		"proof":        func(n *yaml.Node) { s.proof = choice(d, n, "proof", ProofOff, ProofReport, ProofEnforce) },
		"on_failure":   func(n *yaml.Node) { s.ladder.Overrides = d.overrides(n, s.ladder.Overrides) },
	}
}

// overrides returns inherited with n's entries laid over it.
func (d *decoder) overrides(n *yaml.Node, inherited map[escalation.Type]escalation.Response) map[escalation.Type]escalation.Response {
	overrides := map[escalation.Type]escalation.Response{}
	maps.Copy(overrides, inherited)

	readers := keys{}
	for _, t := range escalation.Types() {
		readers[string(t)] = func(n *yaml.Node) {
			overrides[t] = choice(d, n, "response", escalation.Retry, escalation.Respawn, escalation.Escalate)
		}
	}
	d.fields(n, schema{name: "on_failure", keys: readers})
	return overrides
}
