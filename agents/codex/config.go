package codex

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralphfactory/ralph-factory/agents"
)

// config is the part of the user's settings that a flag would override.
type config struct {
	Instructions string `toml:"developer_instructions"`
	Provider     string `toml:"model_provider"`
	Providers    map[string]struct {
		Retries *int `toml:"stream_max_retries"`
	} `toml:"model_providers"`
	Features struct {
		UnboundedRetries *bool `toml:"unbounded_connection_retries"`
	}
}

func home(task agents.Task) string {
	return cmp.Or(task.Getenv("CODEX_HOME"), filepath.Join(task.Getenv("HOME"), ".codex"))
}

// readConfig leaves it to Codex to complain of a file that cannot be read.
func readConfig(task agents.Task) (c config) {
	if data, err := os.ReadFile(filepath.Join(home(task), "config.toml")); err == nil {
		_ = toml.Unmarshal(data, &c)
	}
	return c
}

// setsRetries reports that the user has said how long Codex should keep trying.
func (c config) setsRetries() bool {
	return c.Providers[c.Provider].Retries != nil || c.Features.UnboundedRetries != nil && *c.Features.UnboundedRetries
}
