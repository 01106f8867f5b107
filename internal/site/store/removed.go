package store

import (
	"os"
	"path/filepath"
	"time"
)

func (d Dir) removalMark(pipeline string) string { return d.path("removed", pipeline) }

// RemoveLogs removes a pipeline's logs, and leaves a mark that tells them from those of one that printed nothing.
func (d Dir) RemoveLogs(pipeline string) error {
	if _, err := os.Stat(d.Logs(pipeline)); err != nil {
		return os.RemoveAll(d.Logs(pipeline))
	}
	mark := d.removalMark(pipeline)
	_ = os.MkdirAll(filepath.Dir(mark), 0o700) // A full disk must not keep logs from being removed.
	_ = os.WriteFile(mark, nil, 0o600)
	return os.RemoveAll(d.Logs(pipeline))
}

// LogsRemoved returns when [Dir.RemoveLogs] last removed a pipeline's logs, or zero.
func (d Dir) LogsRemoved(pipeline string) time.Time {
	info, err := os.Stat(d.removalMark(pipeline))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
