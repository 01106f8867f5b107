package loop

import (
	"slices"
	"strings"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// maxNotedFiles bounds the files that are remembered for the cache.
const maxNotedFiles = 200

// notes are what outlasts a summary: the change log and the file cache. They are
// locked because a cancelled run does not wait for its tool.
type notes struct {
	logTokens int
	// load returns a file as it is now, unless it is gone or too long to show whole.
	load func(path string) (content string, ok bool)

	mu sync.Mutex
	// Both are oldest first.
	changes, files []string
}

func (n *notes) changed(what string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.changes = newest(append(n.changes, "- "+what+"\n"), n.logTokens)
}

// called logs a call of a tool whose effects are not known.
func (n *notes) called(call Call, output Output) {
	what := call.Tool + " " + excerpt(call.Args)
	if output.Failed {
		what += " (failed)"
	}
	n.changed(what)
}

func (n *notes) used(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.files = append(slices.DeleteFunc(n.files, func(p string) bool { return p == path }), path)
	n.files = n.files[max(0, len(n.files)-maxNotedFiles):]
}

func (n *notes) changeLog(tokens int) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(newest(n.changes, tokens), "")
}

// fileCache shows the files that were last in use, as many as fit. They are read
// afresh, since a command may have changed them.
func (n *notes) fileCache(tokens int) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var b strings.Builder
	for _, path := range slices.Backward(n.files) {
		content, ok := n.load(path)
		section := "\n\n## " + text.Line(path) + ", when this was written\n\n" + text.Fence(content)
		if size := meter.EstimateTokens(section); ok && size <= tokens {
			b.WriteString(section)
			tokens -= size
		}
	}
	return b.String()
}

// newest returns the last lines that fit in the tokens.
func newest(lines []string, tokens int) []string {
	for i, line := range slices.Backward(lines) {
		tokens -= meter.EstimateTokens(line)
		if tokens < 0 {
			return lines[i+1:]
		}
	}
	return lines
}
