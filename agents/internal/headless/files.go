package headless

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/agents"
)

// Write puts a file in the task's scratch folder, and returns its path. It follows no link out of that folder.
func Write(task agents.Task, name, content string) (string, error) {
	root, err := os.OpenRoot(task.Scratch)
	if err != nil {
		return "", err
	}
	defer root.Close() //nolint:errcheck // A folder has nothing to flush.
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return "", err
	}
	return filepath.Join(task.Scratch, name), root.WriteFile(name, []byte(content), 0o600)
}

// Object is a JSON object.
type Object = map[string]any

// JSON encodes a value that is made of strings, numbers, booleans, slices and maps.
func JSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Default returns the entry that sets a variable, or none if the user has set it.
func Default(task agents.Task, name, value string) []string {
	if task.Getenv(name) != "" {
		return nil
	}
	return []string{name + "=" + value}
}
