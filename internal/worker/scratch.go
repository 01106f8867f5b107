package worker

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/proc"
)

// spareTime is how long an empty scratch folder waits for another job.
const spareTime = 50 * time.Millisecond

// scratchDir is not under the state folder: agents may not write under .git.
func scratchDir(owner proc.Owner) string {
	dir, _ := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprintf("ralph-%#x", uint64(owner))))
	return dir
}

// spares are scratch folders that their jobs left empty. Making and removing a
// folder costs a third of what a short script does, and renaming one far less.
type spares struct {
	mu    sync.Mutex
	dirs  []string
	timer *time.Timer // set while a clearing is due
}

// take reports whether it has moved one to dir.
func (s *spares) take(dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.dirs) - 1
	if last < 0 || syscall.Rename(s.dirs[last], dir) != nil {
		return false
	}
	s.dirs = s.dirs[:last]
	return true
}

// keep reports whether dir is as it was made, and so has been kept.
func (s *spares) keep(dir string) bool {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	f := os.NewFile(uintptr(fd), dir)
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Mode() != fs.ModeDir|0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	if _, err := f.Readdirnames(1); !errors.Is(err, io.EOF) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dirs = append(s.dirs, dir); s.timer == nil {
		s.timer = time.AfterFunc(spareTime, s.clear)
	}
	return true
}

func (s *spares) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.dirs {
		_ = syscall.Rmdir(dir) // At worst an empty folder stays.
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.dirs, s.timer = nil, nil
}

// makeScratch never uses a folder that is already there: anyone may have made it.
func (r *Runner) makeScratch(dir string) error {
	if r.spares.take(dir) {
		return nil
	}
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		r.removeScratch(dir)
		err = os.Mkdir(dir, 0o700)
	}
	return err
}

func (r *Runner) leaveScratch(dir string) {
	if !r.spares.keep(dir) {
		r.removeScratch(dir)
	}
}

func (r *Runner) removeScratch(dir string) {
	if err := os.RemoveAll(dir); err != nil {
		r.Logger.Debug().Err(err).Msg("could not remove a scratch folder")
	}
}
