package codeindex

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

const (
	maxFileSize = 512 << 10
	// headSize is how much of a file is searched for signs that no person wrote it.
	headSize = 2 << 10
	// maxName is the length past which a name is no help.
	maxName = 100
)

var generatedMark = regexp.MustCompile(`(?im)^\s*(?://|#|/?\*).*(?:generated.*do not edit|@generated\b)`)

// namesIn returns a file's exported names, sorted, and whether the file exists.
// Tests, and huge, binary, minified or generated files, have none.
func namesIn(root string, f file, c *cache) (names []string, exists bool) {
	path := filepath.Join(root, f.path)
	if _, err := os.Lstat(path); err != nil {
		return nil, false
	}
	lang := languageOf(f.path)
	if lang == nil || f.tier == tierForeign || isTest(f.path) {
		return nil, true
	}
	content, ok := readSmall(path)
	if !ok {
		return nil, true
	}
	return c.names(filepath.Ext(path), content, func() []string {
		head := content[:min(len(content), headSize)]
		minified := len(head) == headSize && !bytes.Contains(head, []byte("\n"))
		if minified || bytes.Contains(head, []byte{0}) || generatedMark.Match(head) {
			return nil
		}
		names := lang(bytes.TrimPrefix(content, []byte("\uFEFF")))
		slices.Sort(names)
		return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || len(name) > maxName })
	}), true
}

// readSmall reads a regular file of a modest size. It follows no link, which
// could lead out of the project.
func readSmall(path string) (content []byte, ok bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, false
	}
	content, err := os.ReadFile(path)
	return content, err == nil
}
