package proof

import (
	"context"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

var (
	// shellWord is a word of shell text, near enough to find the files that it names.
	shellWord = regexp.MustCompile(`[\w./:@+-]+`)
	// looksLikeLauncher tells a script that runs checks from a product that a command tries out.
	looksLikeLauncher = regexp.MustCompile(`(?i)(?:^|[/_.-])(?:run_?)?(?:tests?|specs?|checks?|lint|verify|validate|ci|qa|runner)(?:$|[/_.-])|^(?:scripts?|tools|hack)/`)
	// looksLikeFixture is the name of a file that may hold what tests expect.
	looksLikeFixture = regexp.MustCompile(`(?i)expect|golden|fixture|snapshot|baseline|cases|vectors|samples?\b|answers|helper|\.(?:out|want)$`)
	// checkScript is the name of a package's script that runs checks.
	checkScript = regexp.MustCompile(`(?i)test|spec|lint|check|verify|validate|cover|types?\b|tsc|\b(?:ci|unit|e2e|jest|mocha)\b`)
)

// taskFiles are what a task runner reads, by its command.
var taskFiles = map[string][]string{
	"make": {"GNUmakefile", "makefile", "Makefile"},
	"just": {"justfile", "Justfile", ".justfile"},
	"task": {"Taskfile.yml", "Taskfile.yaml"},
	"rake": {"Rakefile"},
}

func isMakefile(file string) bool { return slices.Contains(taskFiles["make"], path.Base(file)) }

// findLaunchers follows the checks' commands, through package.json and through each script that they name, as all stood before the change.
func (c *change) findLaunchers(ctx context.Context) error {
	manifest := c.before.at(path.Join(c.subject.Prefix, "package.json"))
	if err := c.load(ctx, manifest); err != nil {
		return err
	}
	queue := slices.Clone(c.subject.Checks)
	for name, script := range packageScripts(c.text(manifest)) {
		if c.runsChecks(name) {
			queue = append(queue, script)
		}
	}
	c.launchers = map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		c.commands += queue[0] + "\n"
		for _, name := range launchersIn(queue[0]) {
			file := path.Join(c.subject.Prefix, name)
			e := c.before.at(file)
			isTest := conventional(name) == Test && path.Ext(name) != ".sh" // It stays one, though a command names it.
			if c.launchers[file] || !e.exists() || isTest {
				continue
			}
			if err := c.load(ctx, e); err != nil {
				return err
			}
			c.launchers[file] = true
			if language := source.LanguageOf(file); language == source.Plain || language == source.Scripted {
				queue = append(queue, c.text(e))
			}
		}
	}
	return nil
}

// launchersIn returns the names in shell text that would be launchers, if such files existed.
func launchersIn(script string) []string {
	var names []string
	for _, word := range shellWord.FindAllString(script, -1) {
		names = append(names, taskFiles[word]...)
		if word = path.Clean(word); looksLikeLauncher.MatchString(word) && !strings.HasPrefix(word, "src/") && !strings.HasPrefix(word, "lib/") {
			names = append(names, word)
		}
	}
	return names
}

// runsChecks reports whether a package's script of that name is one of the checks.
func (c *change) runsChecks(script string) bool {
	named := func(command string) bool { return slices.Contains(shellWord.FindAllString(command, -1), script) }
	return checkScript.MatchString(script) || script != "build" && slices.ContainsFunc(c.subject.Checks, named)
}

// packageScripts returns nothing for a text that is no package.json.
func packageScripts(text string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &manifest)
	return manifest.Scripts
}
