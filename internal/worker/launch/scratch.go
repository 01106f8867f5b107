package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/internal/proc"
)

// scratch is where a job's passing files go.
type scratch struct {
	// dir is not under the state folder, since agents may not write under .git.
	// Most scripts need none, and a folder costs a third of what a short script
	// does, so it is made on demand.
	dir  string
	made bool
	// result is the result file of a job that has no agent.
	result string
}

func (h *Host) scratchOf(owner proc.Owner) scratch {
	name := fmt.Sprintf("ralph-%#x", uint64(owner))
	dir, _ := filepath.Abs(filepath.Join(os.TempDir(), name))
	return scratch{dir: dir, result: filepath.Join(h.Store.Results(), name+".json")}
}

// make never uses a folder that is already there: anyone may have made it.
func (s *scratch) make() error {
	if s.made {
		return nil
	}
	err := os.Mkdir(s.dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		err = os.RemoveAll(s.dir)
		if err == nil {
			err = os.Mkdir(s.dir, 0o700)
		}
	}
	s.made = err == nil
	return err
}

// write puts a file in the folder, and returns its path.
func (s *scratch) write(name, content string) (string, error) {
	if err := s.make(); err != nil {
		return "", err
	}
	path := filepath.Join(s.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

// resultFile makes way for the job's result, and returns the file's path.
func (s *scratch) resultFile(forAgent bool) (string, error) {
	if forAgent {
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
func (h *Host) clear(s scratch, lost bool) {
	err := s.removeResult()
	if s.made || lost {
		err = errors.Join(err, os.RemoveAll(s.dir))
	}
	if err != nil {
		h.Logger.Debug().Err(err).Msg("could not remove a job's scratch files")
	}
}
