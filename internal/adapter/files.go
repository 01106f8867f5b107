package adapter

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/sandbox"
)

// This file says where each CLI keeps the user's files, for the sandbox.

// in returns the paths of names in a folder. A name keeps its last slash.
func in(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		if dir != "" {
			paths = append(paths, filepath.Clean(dir)+"/"+name)
		}
	}
	return paths
}

func claudeFiles(env sandbox.Env) sandbox.CLI {
	dir := env.Folder("CLAUDE_CONFIG_DIR", ".claude", "")
	cli := sandbox.CLI{
		State:        []string{dir},
		Settings:     in(dir, "settings.json CLAUDE.md agents/ commands/ hooks/ plugins/ rules/ skills/"),
		Optional:     in(dir, "settings.local.json .config.json keybindings.json local output-styles scripts statusline.sh statusline-command.sh"),
		TempVariable: "CLAUDE_CODE_TMPDIR",
	}
	// It lists the MCP servers to start, and the folders that are trusted.
	if own := env("CLAUDE_CONFIG_DIR"); own != "" {
		cli.Settings = append(cli.Settings, in(own, ".claude.json")...)
	} else {
		cli.Private = []string{env.Home(".claude.json")}
	}
	return cli
}

func codexFiles(env sandbox.Env) sandbox.CLI {
	dir := env.Folder("CODEX_HOME", ".codex", "")
	return sandbox.CLI{
		State:    []string{dir},
		Settings: in(dir, "config.toml AGENTS.md agents/ plugins/ prompts/ rules/ skills/"),
		Optional: in(dir, "AGENTS.override.md hooks.json hooks .env packages"),
	}
}

func opencodeFiles(env sandbox.Env) sandbox.CLI {
	settings := env.Folder("XDG_CONFIG_HOME", ".config", "opencode")
	cli := sandbox.CLI{
		State:   []string{env.Folder("XDG_DATA_HOME", ".local/share", "opencode"), env.Folder("XDG_STATE_HOME", ".local/state", "opencode")},
		Private: []string{settings},
		// It does not start unless each folder of settings has this file, or can be given it.
		Settings: in(settings, ".gitignore"),
	}
	for _, dir := range []string{env.Home(".opencode"), env("OPENCODE_CONFIG_DIR")} {
		if _, err := os.Stat(dir); err == nil {
			cli.Settings = append(cli.Settings, in(dir, ".gitignore")...)
		}
	}
	return cli
}

// geminiFiles are Antigravity's too, which keeps its own in a folder among them.
func geminiFiles(env sandbox.Env) sandbox.CLI {
	dir := filepath.Join(cmp.Or(env("GEMINI_CLI_HOME"), env("HOME")), ".gemini")
	return sandbox.CLI{
		State:    []string{dir},
		Settings: in(dir, "settings.json GEMINI.md agents/ commands/ extensions/ hooks/ policies/ skills/"),
		Optional: in(dir, ".env trustedFolders.json trusted_hooks.json config antigravity-cli/settings.json"),
	}
}
