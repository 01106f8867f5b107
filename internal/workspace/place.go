package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// InsideFolder is where a project's worktrees are, from its root, if they are in its checkout.
const InsideFolder = ".ralph/worktrees"

// placeVariable names the folder for new worktrees, over the configuration.
const placeVariable = "RALPH_WORKTREES"

// places decides where one repository's worktrees are.
type places struct {
	repo *Repo
	// configured is the folder that the configuration names, or "".
	configured string
}

// find returns the folder that has the tree of that name, or else the one to make it in.
func (p places) find(name string) string {
	admin := p.repo.adminOf(name)
	inside, wanted := filepath.Join(p.repo.Root, InsideFolder, name), filepath.Join(p.folder(), name)
	switch recorded := recordedDir(admin); {
	case exists(inside):
		return inside
	case Within(wanted, p.repo.Root) && exists(wanted): // It has been moved or copied with the project.
		return wanted
	case exists(recorded) && belongsTo(recorded, admin):
		return recorded
	case exists(wanted) && !belongsTo(wanted, admin): // The project is a copy, and this is the original's.
		return filepath.Join(p.folder(), p.key(), name)
	default:
		return wanted
	}
}

// folder returns where new worktrees go.
func (p places) folder() string {
	getenv := p.repo.git.Getenv
	folder := cmp.Or(getenv(placeVariable), p.configured, p.standard())
	if rest, atHome := strings.CutPrefix(folder, "~/"); atHome {
		folder = filepath.Join(getenv("HOME"), rest)
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(p.repo.Root, folder)
	}
	// Git and the steps' processes report paths with their links resolved.
	if resolved, err := store.Locate(folder); err == nil {
		return string(resolved)
	}
	return folder
}

// standard returns a folder under the user's state folder or, if that cannot be written to, the one in the checkout.
func (p places) standard() string {
	state := p.repo.git.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		state = filepath.Join(p.repo.git.Getenv("HOME"), ".local", "state")
	}
	nearest := state
	for filepath.IsAbs(nearest) && !exists(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if !filepath.IsAbs(nearest) || unix.Access(nearest, unix.W_OK) != nil {
		return InsideFolder
	}
	return filepath.Join(state, "ralph", p.key(), "worktrees")
}

// key tells the project from all others on the machine.
func (p places) key() string {
	return fmt.Sprintf("%s-%.4x", filepath.Base(p.repo.Root), sha256.Sum256([]byte(p.repo.Root)))
}

// names returns the names that the repository's worktrees may have, in order.
func (p places) names() (names []string) {
	for _, folder := range []string{p.repo.adminOf(""), filepath.Join(p.repo.Root, InsideFolder)} {
		entries, _ := os.ReadDir(folder) // Without the folder there are none.
		for _, e := range entries {
			names = append(names, e.Name())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// deed says whose a worktree is. It lies beside the tree, where nothing that is done in the tree changes it.
type deed struct {
	// Project is the project's root, and Admin is git's own folder for the tree.
	Project, Admin string
}

func deedFile(dir string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".ralph-project")
}

// readDeed returns the zero deed for a folder that has none.
func readDeed(dir string) (d deed) {
	readJSON(deedFile(dir), &d)
	return d
}

// belongsTo reports whether the tree at dir is that of git's folder admin, or was so before its project was moved.
func belongsTo(dir, admin string) bool {
	owner := cmp.Or(readDeed(dir).Admin, linkOf(dir))
	return sameFile(owner, admin) || !exists(owner)
}

// ProjectOf returns the root of the project in one of whose worktrees dir lies, or "".
func ProjectOf(dir string) string {
	if i := strings.LastIndex(dir, "/"+InsideFolder+"/"); i > 0 {
		return dir[:i]
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if d := readDeed(dir); exists(d.Project) {
			return d.Project
		}
	}
	return ""
}

// readJSON reports whether a file could be read into value.
func readJSON(file string, value any) bool {
	data, err := os.ReadFile(file)
	return err == nil && json.Unmarshal(data, value) == nil
}

func writeJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.WriteFile(file, data)
}
