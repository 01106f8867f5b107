package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// Configure writes each CLI's settings into home, a scratch folder, and returns
// a whole environment in which claude, codex, opencode and gemini use the mock
// model at url, with dummy keys. Call it inside [Run].
//
// PATH holds the installed CLIs, a Node that suits them, bash and the test toolbox.
// For opencode, the default model "mock/model" speaks Chat Completions,
// "anthropic/…" Messages and "openai/…" Responses.
func Configure(t testing.TB, home, url string) []string {
	t.Helper()
	if os.Getenv(insideVariable) == "" {
		t.Fatal("real CLIs run only inside sandbox.Run")
	}
	toolbox := t.TempDir()
	if err := testkit.Toolbox(toolbox); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/bin/bash", filepath.Join(toolbox, "bash")); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
	testkit.Write(t, filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(codexSettings, url+"/v1"))
	testkit.Write(t, filepath.Join(home, ".config", "opencode", "opencode.json"), fmt.Sprintf(opencodeSettings, url+"/v1"))
	testkit.Write(t, filepath.Join(home, ".gemini", "settings.json"), geminiSettings)
	return []string{
		"HOME=" + home, "TMPDIR=" + t.TempDir(), "PATH=" + executables() + ":" + toolbox, "SHELL=/bin/bash", "LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1",

		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",

		"MOCK_API_KEY=dummy",

		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true",

		"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy",
	}
}

// executables returns the folder of the installed CLIs and their Node.
func executables() string {
	return filepath.Join(os.Getenv(folderVariable), "node_modules", ".bin")
}

const codexSettings = `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
wire_api = "responses"
base_url = %q
env_key = "MOCK_API_KEY"
`

const opencodeSettings = `{
  "model": "mock/model",
  "share": "disabled",
  "provider": {
    "anthropic": {"options": {"baseURL": %[1]q, "apiKey": "dummy"}},
    "openai": {"options": {"baseURL": %[1]q, "apiKey": "dummy"}},
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": %[1]q, "apiKey": "dummy"},
      "models": {
        "model": {
          "limit": {"context": 200000, "output": 8000},
          "modalities": {"input": ["text", "image"], "output": ["text"]},
          "cost": {"input": 3, "output": 15, "cache_read": 0.3}
        }
      }
    }
  }
}
`

const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
}
`
