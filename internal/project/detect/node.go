package detect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

// placeholder matches a script that only prints and exits, as the test script
// of "npm init" does.
var placeholder = regexp.MustCompile(`^(?:\s*(?:echo\b(?:"[^"]*"|'[^']*'|[^&;|"'])*|exit\s*\d*|true|false)\s*(?:&&|;|$))*\s*$`)

type packageJSON struct {
	PackageManager                string
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
}

func (m packageJSON) needs(name string) bool {
	return m.Dependencies[name] != "" || m.DevDependencies[name] != ""
}

// script returns the first of the names that is a real script.
func (m packageJSON) script(names ...string) string {
	return first(names, func(name string) bool { return !placeholder.MatchString(m.Scripts[name]) })
}

func node(f folder) Project {
	var m packageJSON
	_ = json.Unmarshal([]byte(f.read("package.json")), &m) // What can be read of it will do.

	p := Project{Language: "JavaScript"}
	if f.has("tsconfig.json") || m.needs("typescript") {
		p.Language = "TypeScript"
	}
	p.PackageManager, p.InstallCommand = nodeManager(f, m)
	run := p.PackageManager + " run "
	tool := map[string]string{"npm": "npx --no -- ", "pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}[p.PackageManager]

	p.TestingFramework, p.TestCommand = nodeTests(m, run, tool)
	if p.TestCommand == "" && p.PackageManager == "bun" && strings.Contains(strings.Join(f.files, "\n"), ".test.") {
		p.TestingFramework, p.TestCommand = "bun:test", "bun test"
	}

	lint := after(run, m.script("lint"))
	types := after(run, m.script("typecheck", "type-check", "check-types"))
	if types == "" && f.has("tsconfig.json") && m.needs("typescript") {
		types = tool + "tsc --noEmit"
	}
	p.QualityCheck = cmp.Or(after(run, m.script("check")), all(lint, types))
	return p
}

// nodeManager returns the package manager, and its command for a fresh checkout.
func nodeManager(f folder, m packageJSON) (name, install string) {
	locks := map[string][]string{
		"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"}, "npm": {"package-lock.json", "npm-shrinkwrap.json"},
	}
	name, version, _ := strings.Cut(m.PackageManager, "@")
	if locks[name] == nil {
		name = first([]string{"pnpm", "bun", "yarn", "npm"}, func(name string) bool { return f.has(locks[name]...) })
	}
	if name == "" && f.has("pnpm-workspace.yaml") {
		name = "pnpm"
	}
	name = cmp.Or(name, "npm")
	switch {
	case !f.has(locks[name]...):
		return name, name + " install"
	case name == "npm":
		return name, "npm ci"
	case name == "yarn" && (f.has(".yarnrc.yml") || version != "" && !strings.HasPrefix(version, "1.")):
		return name, "yarn install --immutable"
	default:
		return name, name + " install --frozen-lockfile"
	}
}

// nodeTests returns the framework and the command. Run starts a script, and
// tool an installed program.
func nodeTests(m packageJSON, run, tool string) (framework, command string) {
	frameworks := []string{"vitest", "jest", "mocha", "ava", "jasmine"}
	name := m.script("test", "test:unit")
	script := m.Scripts[name]
	framework = mentioned(script, frameworks...)
	switch {
	case framework != "":
	case strings.Contains(script, " --test"):
		framework = "node:test"
	case strings.Contains(script, "bun test"):
		framework = "bun:test"
	default:
		framework = first(frameworks, m.needs)
	}
	switch {
	case name == "test" && run != "bun run ": // "bun test" would pass the script by.
		return framework, strings.TrimSuffix(run, "run ") + name
	case name != "":
		return framework, run + name
	case framework == "vitest":
		return framework, tool + "vitest run"
	default:
		return framework, after(tool, framework)
	}
}

// all returns a command that runs each of the commands that are not empty.
func all(commands ...string) (joined string) {
	for _, command := range commands {
		joined += after(" && ", command)
	}
	return strings.TrimPrefix(joined, " && ")
}
