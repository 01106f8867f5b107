package claude

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
)

// plan is what a headless run has told of who pays for it.
type plan struct {
	// keyless is set if no API key is in use. That is also so for a cloud provider or a gateway.
	keyless bool
	// confirmed is set by a report of a plan's limits, which comes with the first reply, and only on a subscription.
	confirmed bool
	// replied is set once the first reply is over.
	replied bool
	// overage is set once the plan is used up and the run goes on at a price.
	overage bool
}

// covers reports whether a subscription pays for the whole run.
func (p plan) covers() bool { return p.keyless && !p.overage && (p.confirmed || !p.replied) }

// billedLogins name, as a variable or in a settings file, a login that is billed and that outranks a subscription.
var billedLogins = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "apiKeyHelper", "primaryApiKey",
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
}

// hasSubscription reports whether the user's only login is a subscription. The terminal interface does not say.
func hasSubscription(task agents.Task) bool {
	own, home := task.Getenv("CLAUDE_CONFIG_DIR"), task.Getenv("HOME")
	var settings []byte
	for _, path := range []string{
		filepath.Join(cmp.Or(own, home), ".claude.json"), filepath.Join(cmp.Or(own, filepath.Join(home, ".claude")), "settings.json"),
		filepath.Join(task.Dir, ".claude/settings.json"), filepath.Join(task.Dir, ".claude/settings.local.json"),
	} {
		data, _ := os.ReadFile(path) // Few have them all.
		settings = append(settings, data...)
	}
	has := func(name string) bool {
		return task.Getenv(name) != "" || bytes.Contains(settings, []byte(`"`+name+`"`))
	}
	return (has("CLAUDE_CODE_OAUTH_TOKEN") || has("oauthAccount")) && !slices.ContainsFunc(billedLogins, has)
}
