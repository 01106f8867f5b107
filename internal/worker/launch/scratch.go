package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// scratch is where a job's passing files go.
type scratch struct {
	// dir is not under the state folder, since agents may not write under .git.
	// Most scripts need none, and a folder costs a third of what a short script
	// does, so it is made on demand.
	dir string
	// own is like dir, but no confined process can write to it, and so none can swap a folder in it for a link.
	own string
	// result is the result file of a job that has no agent.
	result string

	mu   sync.Mutex
	made []string
}

func (h *Host) scratchOf(owner proc.Owner) *scratch {
	name := fmt.Sprintf("ralph-%#x", uint64(owner))
	dir, _ := filepath.Abs(filepath.Join(os.TempDir(), name))
	return &scratch{dir: dir, own: dir + "-own", result: filepath.Join(h.Store.Results(), name+".json")}
}

func (s *scratch) make() error { return s.makeOnce(s.dir) }

// makeTemp returns the private temporary folder of the job's confined processes.
func (s *scratch) makeTemp() (string, error) {
	temp := filepath.Join(s.own, "tmp")
	return temp, errors.Join(s.make(), s.makeOnce(s.own), s.makeOnce(temp))
}

// makeOnce never uses a folder that is already there: anyone may have made it.
func (s *scratch) makeOnce(dir string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.made, dir) {
		return nil
	}
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		err = os.RemoveAll(dir)
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
	}
	if err == nil {
		s.made = append(s.made, dir)
	}
	return err
}

// write puts a file in the folder, and returns its path. It replaces a link there, and does not follow it.
func (s *scratch) write(name, content string) (string, error) {
	if err := s.make(); err != nil {
		return "", err
	}
	path := filepath.Join(s.dir, name)
	return path, store.WriteFile(path, []byte(content))
}

// resultFile makes way for the job's result, and returns the file's path.
func (s *scratch) resultFile(inScratch bool) (string, error) {
	if inScratch {
		return filepath.Join(s.dir, "result.json"), s.make()
	}
	// A job's number is used again after a journal has lost its tail.
	return s.result, errors.Join(os.MkdirAll(filepath.Dir(s.result), 0o700), s.removeResult())
}

// removeResult looks first, since most scripts write none and a removal locks the folder for every other job.
func (s *scratch) removeResult() error {
	if _, err := os.Lstat(s.result); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.RemoveAll(s.result)
}

// clear removes what the job left. A job that was lost may have made its folder.
func (h *Host) clear(s *scratch, lost bool) {
	err := s.removeResult()
	for _, dir := range []string{s.dir, s.own} {
		if lost || slices.Contains(s.made, dir) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	if err != nil {
		h.Logger.Debug().Err(err).Msg("could not remove a job's scratch files")
	}
}
