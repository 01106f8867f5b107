package scratch

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// searchPaths are the variables that say where code is found.
var searchPaths = []string{"PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "RUBYLIB", "CLASSPATH", "PERL5LIB"}

// Env returns the entries to lay over an environment, so that what runs in the copy finds the copy's code and not the original's.
func (c *Copy) Env(getenv func(string) string) []string {
	env := []string{"UV_NO_SYNC=1"} // Or uv would install the copy into an environment that others use.
	for _, name := range searchPaths {
		dirs := filepath.SplitList(getenv(name))
		for i, dir := range dirs {
			if inside, isInside := c.inCopy(dir); isInside && exists(inside) {
				dirs[i] = inside
			}
		}
		if name == "PYTHONPATH" {
			dirs = append(dirs, c.editablePaths(getenv)...)
		}
		if len(dirs) > 0 {
			env = append(env, name+"="+strings.Join(dirs, string(filepath.ListSeparator)))
		}
	}
	// Cargo goes by files' times, so in a shared folder the original would be given the copy's build.
	if getenv("CARGO_TARGET_DIR") != "" || exists(filepath.Join(c.Dir(), "Cargo.toml")) {
		env = append(env, "CARGO_TARGET_DIR="+filepath.Join(c.Dir(), "target"))
	}
	return env
}

// editablePaths returns the copy's folders for those of the original that are
// installed as editable in a Python outside it. PYTHONPATH comes before such an install.
func (c *Copy) editablePaths(getenv func(string) string) []string {
	prefixes := []string{getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"), filepath.Join(getenv("HOME"), ".local")}
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(dir), filepath.Join(filepath.Dir(dir), "versions", "*")) // The second is beside a version manager's shims.
	}
	original := regexp.MustCompile(`(?m)` + regexp.QuoteMeta(c.Git.Dir) + `(?:/[^'"\r\n]*|['"\r]|$)`)
	var dirs []string
	for _, prefix := range slices.DeleteFunc(prefixes, func(prefix string) bool { return !filepath.IsAbs(prefix) }) {
		files, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "*-packages", "*"))
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return !isEditable(filepath.Base(file)) }) {
			content, _ := os.ReadFile(file)
			for _, dir := range original.FindAllString(string(content), -1) {
				dir = c.moved(strings.TrimRight(dir, "'\"\r"))
				if filepath.Ext(file) == ".py" { // A finder names the packages themselves.
					dir = filepath.Dir(dir)
				}
				dirs = append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
