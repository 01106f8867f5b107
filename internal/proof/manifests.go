package proof

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// withOldSettings returns a manifest's new text, with its dependencies as they are, and what it says of the checks as it was.
func (c *change) withOldSettings(f *file) string {
	before, after := f.before.whole.Text, f.after.whole.Text
	switch path.Base(f.path) {
	case "package.json":
		return restorePackage(before, after, c.runsChecks)
	case "pyproject.toml", "setup.cfg":
		return c.restoreSections(before, after)
	case "Cargo.toml":
		return dropNewLines(before, c.restoreSections(before, after), cargoSwitch)
	case "pom.xml", "build.gradle", "build.gradle.kts":
		return dropNewLines(before, after, jvmSwitch)
	default:
		return after
	}
}

// packageSettings are the keys of package.json that configure a check.
var packageSettings = []string{"jest", "mocha", "ava", "tap", "vitest", "c8", "nyc", "eslintConfig", "eslintIgnore", "xo", "standard"}

// restorePackage keeps a new script, unless it is a hook that runs with an old check.
func restorePackage(before, after string, runsChecks func(script string) bool) string {
	var old, current map[string]any
	value, err := hujson.Parse([]byte(strings.TrimPrefix(after, "\uFEFF")))
	if err != nil || json.Unmarshal(value.Pack(), &current) != nil || json.Unmarshal([]byte(strings.TrimPrefix(before, "\uFEFF")), &old) != nil {
		return after
	}
	var patch []map[string]any
	restore := func(pointer string, was, is any) {
		switch {
		case reflect.DeepEqual(was, is):
		case was == nil:
			patch = append(patch, map[string]any{"op": "remove", "path": pointer})
		default:
			patch = append(patch, map[string]any{"op": "add", "path": pointer, "value": was})
		}
	}
	for _, key := range packageSettings {
		restore("/"+key, old[key], current[key])
	}
	oldScripts, _ := old["scripts"].(map[string]any)
	scripts, _ := current["scripts"].(map[string]any)
	wanted := map[string]any{}
	maps.Copy(wanted, scripts)
	for name, script := range oldScripts {
		if runsChecks(name) {
			wanted[name], wanted["pre"+name], wanted["post"+name] = script, oldScripts["pre"+name], oldScripts["post"+name]
		}
	}
	if scripts == nil {
		restore("/scripts", old["scripts"], nil)
		wanted = nil
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		restore("/scripts/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name), wanted[name], scripts[name])
	}
	encoded, _ := json.Marshal(patch) // It holds only what was decoded.
	if len(patch) == 0 || value.Patch(encoded) != nil {
		return after
	}
	return value.String()
}

var (
	sectionHead = regexp.MustCompile(`(?m)^\[\[?[\w.:"' -]+\]\]?[ \t\r]*(?:#.*)?$`)
	// checkSection is the head of a section of TOML or INI that configures a check.
	checkSection = regexp.MustCompile(`^\[+(?:tool[.:])?(?:pytest|coverage|tox|ruff|mypy|pyright|pylint|flake8|pycodestyle|black|isort|` +
		`(?:workspace\.)?lints|profile\.test|test\]|project\.entry-points\.["']?pytest)`)
	// cargoSwitch and jvmSwitch are lines that take tests out of a build, wherever they stand.
	cargoSwitch = regexp.MustCompile(`^\s*(?:(?:test|doctest|harness|autotests)\s*=\s*false|default-members\s*=.*\])`)
	jvmSwitch   = regexp.MustCompile(`<(?:skipTests|maven\.test\.\S+|testFailureIgnore|exclude)>.*</|ignoreFailures\s*=\s*true|excludeTestsMatching|test\.enabled\s*=\s*false`)
)

// restoreSections puts back the sections that configure checks.
func (c *change) restoreSections(before, after string) string {
	_, old := splitSections(before)
	rest, current := splitSections(after)
	if slices.Equal(strings.Fields(old), strings.Fields(current)) || c.onlyFollowsMove(old, current) {
		return after
	}
	return strings.TrimRight(rest, "\r\n") + "\n\n" + old
}

func splitSections(text string) (rest, checks string) {
	for _, head := range slices.Backward(sectionHead.FindAllStringIndex(text, -1)) {
		section := text[head[0]:]
		text = text[:head[0]]
		if checkSection.MatchString(section) {
			checks = section + checks
		} else {
			rest = section + rest
		}
	}
	return text + rest, checks
}

// dropNewLines removes the lines that match a pattern, and that the old text did not have.
func dropNewLines(before, after string, pattern *regexp.Regexp) string {
	lines := slices.Collect(strings.Lines(after))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return pattern.MatchString(line) && !strings.Contains(before, strings.TrimSpace(line))
	}), "")
}
