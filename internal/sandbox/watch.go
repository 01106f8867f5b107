package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Watch notes the protected paths that no mount can hold in place: a link in a writable folder, as to a user's
// dotfiles, and a path that does not exist. Restore moves aside what has taken their places, puts
// the links back, and says what it has done.
func (p *Policy) Watch() (restore func() (changes []string, _ error)) {
	v, targets := p.view(), map[string]string{}
	for _, path := range p.protected {
		path = filepath.Clean(path)
		path = filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
		if target, _ := os.Readlink(path); v.accessOf(filepath.Dir(path)) == writable && (target != "" || !exists(path)) {
			targets[path] = target
		}
	}
	return func() (changes []string, err error) {
		for path, target := range targets {
			if now, _ := os.Readlink(path); now == target && (target != "" || !exists(path)) {
				continue
			}
			change, putErr := putBack(path, target)
			changes, err = append(changes, path+" may not change in the sandbox, and has changed; "+change), errors.Join(err, putErr)
		}
		return changes, err
	}
}

// putBack makes a path a link to target or, if that is "", makes it missing.
func putBack(path, target string) (change string, err error) {
	if realPath(filepath.Dir(path)) != filepath.Dir(path) {
		return "it is left, since the way there is now a link", nil
	}
	change = "it is as it was again"
	if exists(path) {
		aside := fmt.Sprintf("%s.refused-%d", path, time.Now().UnixMilli())
		change, err = "what was there is now "+aside, os.Rename(path, aside)
	}
	if target != "" && err == nil {
		err = os.Symlink(target, path)
	}
	return change, err
}
