package opencode

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
)

// signedIn reports whether the user has signed in to a provider with an account's plan, and not with a key.
func signedIn(getenv func(string) string, provider string) bool {
	folder := cmp.Or(getenv("XDG_DATA_HOME"), filepath.Join(getenv("HOME"), ".local/share"))
	data, err := os.ReadFile(filepath.Join(folder, "opencode/auth.json"))
	var logins map[string]struct{ Type string }
	return err == nil && json.Unmarshal(data, &logins) == nil && logins[provider].Type == "oauth"
}
