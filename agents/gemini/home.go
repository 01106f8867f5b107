package gemini

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
)

const (
	homeVariable = "GEMINI_CLI_HOME"
	settingsFile = ".gemini/settings.json"
	// memoryFile is added to the system prompt. GEMINI_SYSTEM_MD would replace that.
	memoryFile = ".gemini/GEMINI.md"
	// sessionsFolder contains a folder for each project, with its conversations.
	sessionsFolder = ".gemini/tmp"
)

// home stands in for the user's home folder during one attempt, since the CLI
// takes servers and limits only from files. It has its own settings and
// memory, and links to all the rest: login, extensions and conversations.
type home struct {
	dir string
	// userSetRetries reports that the user has set how often a request is tried.
	userSetRetries bool
	// subscription reports that the user signs in with an account, and not with a key.
	subscription bool
}

func newHome(task agents.Task) (home, error) {
	h := home{dir: filepath.Join(task.Scratch, "gemini-home")}
	user := cmp.Or(task.Getenv(homeVariable), task.Getenv("HOME"))
	if user == "" {
		return h, errors.New("gemini: HOME is not set")
	}
	if err := errors.Join(h.link(user), h.writeSettings(task, user), h.writeMemory(task, user)); err != nil {
		return h, fmt.Errorf("gemini: %w", err)
	}
	return h, nil
}

func (h *home) link(user string) error {
	// The CLI would make its folders here, and they would go with the attempt.
	err := errors.Join(os.RemoveAll(h.dir), os.MkdirAll(filepath.Join(h.dir, ".gemini"), 0o700),
		os.MkdirAll(filepath.Join(user, sessionsFolder), 0o700), os.MkdirAll(filepath.Join(user, ".gemini/history"), 0o700))
	if err != nil {
		return err
	}
	names, _ := fs.Glob(os.DirFS(user), ".gemini/*")
	for _, name := range append(names, ".env", ".agents") {
		if _, err := os.Stat(filepath.Join(user, name)); err != nil || name == settingsFile || name == memoryFile {
			continue
		}
		if err := os.Symlink(filepath.Join(user, name), filepath.Join(h.dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func (h *home) writeMemory(task agents.Task, user string) error {
	memory, err := readIfThere(filepath.Join(user, memoryFile))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(h.dir, memoryFile), slices.Concat(memory, []byte("\n\n"+verbatim(task.System))), 0o600)
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
