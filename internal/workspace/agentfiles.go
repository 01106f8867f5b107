package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// This file writes an agent's repository, in the layout of gitrepository-layout(5).

const (
	// globalConfig stands in for the user's own configuration.
	globalConfig = "global-config"
	// packPrefix starts the paths of a repository's packs.
	packPrefix = "objects/pack/pack"
	// lfsObjects is where git-lfs keeps files. It also looks there in a repository whose objects are borrowed.
	lfsObjects = "lfs/objects"
	// sha256Length is the length of an object's id in a repository that does not use SHA-1.
	sha256Length = 64
)

// furnish makes the repository at the tree's HEAD, and returns the commits that its refs begin at.
func (a AgentGit) furnish(ctx context.Context, head string) (tips []string, _ error) {
	t := a.tree
	for _, dir := range []string{a.path("objects/pack"), a.path("refs/heads"), t.admin(modulesFolder)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	tips, err := a.copyRefs(ctx, head)
	if err != nil {
		return nil, err
	}
	// What is staged goes along, such as a merge's conflicts. An index may be split over several files.
	shared, _ := fs.Glob(os.DirFS(t.admin("")), "sharedindex.*") // The pattern is valid.
	if !exists(t.indexFile()) {
		err = t.Files.index().unstage(ctx)
	}
	return tips, errors.Join(
		err,
		a.configure(head),
		copyIndex(t.indexFile(), a.path("index")),
		copyPresent(t.admin(""), a.path(""), shared...),
		copyPresent(t.repo.common, a.path(""), "shallow", "info/exclude", "info/attributes"),
		copyPresent(t.admin(""), a.path(""), mergeHead, "MERGE_MSG", "MERGE_MODE", sparsePatterns),
		copyFolder(t.admin(cryptFolder), a.path(cryptFolder)),
		// The submodules' repositories are the tree's own, and must outlive this one.
		os.Symlink(filepath.Join("..", modulesFolder), a.path(modulesFolder)),
	)
}

// copyRefs leaves out the stash, and the factory's own refs.
func (a AgentGit) copyRefs(ctx context.Context, head string) (tips []string, _ error) {
	t := a.tree
	listed, err := t.git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)",
		"refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
	if err != nil {
		return nil, err
	}
	var packed strings.Builder
	loose := map[string]string{"HEAD": head}
	if t.Branch != "" {
		loose["HEAD"], loose["refs/heads/"+t.Branch] = "ref: refs/heads/"+t.Branch, head
	}
	tips = []string{head}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) > 2 {
			loose[fields[1]] = "ref: " + fields[2]
		} else {
			fmt.Fprintln(&packed, fields[0], fields[1])
			tips = append(tips, fields[0])
		}
	}
	err = store.WriteFile(a.path("packed-refs"), []byte(packed.String()))
	for name, value := range loose {
		err = errors.Join(err, store.WriteFile(a.path(name), []byte(value+"\n")))
	}
	return slices.Compact(slices.Sorted(slices.Values(tips))), err
}

// configure has the repository read the user's objects and configuration. The agent's commits
// are never kept as they are, so they are not signed and run none of the user's hooks.
func (a AgentGit) configure(base string) error {
	t := a.tree
	config := includes(filepath.Join(t.repo.common, "config"), t.admin("config.worktree")) +
		"[core]\n\tbare = false\n\tlogAllRefUpdates = true\n\tsplitIndex = false\n\tfsmonitor = false\n\thooksPath = " + quoted(a.path("hooks")) + "\n" +
		"[commit]\n\tgpgSign = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n[lfs]\n\tstorage = lfs\n"
	if len(base) == sha256Length {
		config += "[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = sha256\n"
	}
	return errors.Join(
		writeUnlessSame(a.path("config"), config),
		writeUnlessSame(a.path("objects/info/alternates"), filepath.Join(t.repo.common, "objects")+"\n"),
	)
}

// configureGlobally writes the file that `git config --global` changes, in place of the user's.
func (a AgentGit) configureGlobally(ctx context.Context, getenv func(string) string) error {
	files := []string{getenv("GIT_CONFIG_GLOBAL")}
	if files[0] == "" {
		files = []string{usersGitFile(getenv, "config"), getenv("HOME") + "/.gitconfig"}
	}
	frozen, err := a.tree.Submodules.frozen(ctx)
	return errors.Join(err, writeUnlessSame(a.path(globalConfig), includes(files...)+frozen))
}

// usersGitFile returns where git looks for one of the user's own files by default.
func usersGitFile(getenv func(string) string, name string) string {
	return filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), getenv("HOME")+"/.config"), "git", name)
}

// hasObjects reports whether the repository may have objects of its own, beside those that it borrows.
func (a AgentGit) hasObjects() bool {
	folders, foldersErr := os.ReadDir(a.path("objects"))
	packs, packsErr := os.ReadDir(a.path("objects/pack"))
	return errors.Join(foldersErr, packsErr) != nil || len(packs) > 0 ||
		slices.ContainsFunc(folders, func(e fs.DirEntry) bool { return e.Name() != "info" && e.Name() != "pack" })
}

// removeStaleLocks removes what the git of an agent that was killed has left.
func (a AgentGit) removeStaleLocks() (err error) {
	for _, name := range slices.Concat(checkoutFiles, []string{"config", "packed-refs", "refs/stash", "refs/heads/" + a.tree.Branch}) {
		if lock := gitLock(a.path(name)); exists(lock) {
			err = errors.Join(err, os.RemoveAll(lock))
		}
	}
	return err
}

// includes returns configuration that reads other files. Git passes over those that do not exist.
func includes(files ...string) string {
	var config strings.Builder
	for _, file := range files {
		fmt.Fprintf(&config, "[include]\n\tpath = %s\n", quoted(file))
	}
	return config.String()
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quoted(value string) string { return `"` + configEscapes.Replace(value) + `"` }

func writeUnlessSame(file, content string) error {
	if now, err := os.ReadFile(file); err == nil && string(now) == content {
		return nil
	}
	return store.WriteFile(file, []byte(content))
}

// copyPresent copies those of a folder's files that exist to another folder.
func copyPresent(from, to string, names ...string) (err error) {
	for _, name := range names {
		if content, unread := os.ReadFile(filepath.Join(from, name)); unread == nil {
			err = errors.Join(err, store.WriteFile(filepath.Join(to, name), content))
		}
	}
	return err
}
