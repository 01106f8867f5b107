package codeindex

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const (
	// cacheVersion is raised whenever the same file would give other names.
	cacheVersion = 1
	// cacheSize is how many entries are kept, unless one index used more.
	cacheSize = 5000
)

// cache maps a file's content to its names. An entry is true for good, and the
// file is replaced whole, so writers need no lock: at worst one's additions are
// lost and found again.
type cache struct {
	path         string
	stored, used map[string][]string
	grown        bool
}

func openCache(path string) *cache {
	c := &cache{path: path, used: map[string][]string{}}
	if content, err := os.ReadFile(path); err == nil && json.Unmarshal(content, &c.stored) != nil {
		c.stored = nil
	}
	return c
}

// names returns what extract gives for a file with that extension and content.
func (c *cache) names(ext string, content []byte, extract func() []string) []string {
	sum := sha256.Sum256(content)
	key := fmt.Sprintf("%d-%x%s", cacheVersion, sum[:16], ext)
	names, ok := c.stored[key]
	if !ok {
		names, c.grown = extract(), true
	}
	c.used[key] = names
	return names
}

// save writes the entries that were used, and as many others as there is room for.
func (c *cache) save() {
	if c.path == "" || !c.grown {
		return
	}
	for key, names := range c.stored {
		if len(c.used) < cacheSize {
			c.used[key] = names
		}
	}
	dir := filepath.Dir(c.path)
	if content, err := json.Marshal(c.used); err == nil && os.MkdirAll(dir, 0o700) == nil {
		_ = renameio.WriteFile(c.path, content, 0o600, renameio.WithTempDir(dir)) // The index is right without it.
	}
}
