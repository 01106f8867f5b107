// Package detect works out a project's language and commands from its files.
// It runs nothing.
package detect

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Project is what was found. What is unknown is empty. The commands are shell
// text to run in the project's root, and are made only of this package's words.
type Project struct {
	Language         string
	PackageManager   string
	TestingFramework string
	TestCommand      string
	// QualityCheck runs the linters and type checks, and not the tests.
	QualityCheck string
	// FileNaming is snake_case, kebab-case, camelCase, PascalCase or lowercase.
	FileNaming string
	// InstallCommand fetches the dependencies in a fresh checkout.
	InstallCommand string
}

// stack is a language's tools.
type stack struct {
	// manifests are the files of which any shows the stack.
	manifests  []string
	extensions []string
	describe   func(folder) Project
}

var stacks = []stack{
	{[]string{"go.mod", "go.work"}, []string{".go"}, golang},
	{[]string{"Cargo.toml"}, []string{".rs"}, rust},
	{[]string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"}, []string{".py"}, python},
	{[]string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}, []string{".java", ".kt"}, java},
	{[]string{"Gemfile"}, []string{".rb"}, ruby},
	{[]string{"package.json"}, []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs"}, node},
}

// In describes the project whose root is dir. Where the root has the manifests
// of several languages, the language with the most source files is taken. A Makefile
// supplies the commands that are otherwise unknown. A file that cannot be read
// or parsed says nothing.
func In(dir string) Project {
	f := folder{root: dir, files: survey(dir)}
	var p Project
	most := -1
	for _, s := range stacks {
		if sources := f.sources(s.extensions...); f.has(s.manifests...) && len(sources) > most {
			most, p = len(sources), s.describe(f)
			p.FileNaming = naming(sources)
		}
	}
	p.TestCommand = cmp.Or(p.TestCommand, f.makeTarget("test", "tests", "check"))
	p.QualityCheck = cmp.Or(p.QualityCheck, f.makeTarget("lint", "vet"))
	p.InstallCommand = cmp.Or(p.InstallCommand, f.makeTarget("deps")) // "install" would install the project itself.
	return p
}

// folder is a project's files.
type folder struct {
	root  string
	files []string // From the root.
}

// has reports whether the root contains any of the names. A name may end in "*".
func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			return slices.ContainsFunc(f.files, func(file string) bool { return strings.HasPrefix(file, prefix) })
		}
		_, err := os.Stat(filepath.Join(f.root, name))
		return err == nil
	})
}

// read returns the text of the named files, leaving out any that do not exist.
func (f folder) read(names ...string) string {
	const maxSize = 4 << 20
	var all strings.Builder
	for _, name := range names {
		path := filepath.Join(f.root, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize {
			content, _ := os.ReadFile(path)
			content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
			all.Write(append(content, '\n'))
		}
	}
	return all.String()
}

func (f folder) sources(extensions ...string) []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(name string) bool { return !slices.Contains(extensions, filepath.Ext(name)) })
}

var makeRule = regexp.MustCompile(`(?m)^([\w. /-]+)::?(?:[^=:]|$)`)

// makeTarget returns the command for the first of the targets that the Makefile has.
func (f folder) makeTarget(targets ...string) string {
	var known []string
	for _, rule := range makeRule.FindAllStringSubmatch(f.read("GNUmakefile", "makefile", "Makefile"), -1) {
		known = append(known, strings.Fields(rule[1])...)
	}
	return after("make ", first(targets, func(target string) bool { return slices.Contains(known, target) }))
}

var comment = regexp.MustCompile(`(?m)(?:^|\s)(?:#|//).*|<!--(?s:.*?)-->`)

// mentioned returns the first of the words that a manifest has outside its comments.
func mentioned(manifest string, words ...string) string {
	present := strings.FieldsFunc(strings.ToLower(comment.ReplaceAllString(manifest, "")), func(c rune) bool { return c < 'a' || c > 'z' })
	return first(words, func(word string) bool { return slices.Contains(present, word) })
}

// first returns the first word that passes, or "".
func first(words []string, passes func(string) bool) string {
	if i := slices.IndexFunc(words, passes); i >= 0 {
		return words[i]
	}
	return ""
}

// after returns prefix and s, or "" if s is empty.
func after(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}
