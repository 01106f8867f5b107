package detect

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// placeholder matches a script that only prints and exits, as the test script
// of "npm init" does.
var placeholder = regexp.MustCompile(`^(?:\s*(?:echo\b(?:"[^"]*"|'[^']*'|[^&;|"'])*|exit\s*\d*|true|false)\s*(?:&&|;|$))*\s*$`)

type packageJSON struct {
	PackageManager                string
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
	// Workspaces is a list of patterns, or an object that has one.
	Workspaces json.RawMessage
}

func (m packageJSON) needs(name string) bool {
	return m.Dependencies[name] != "" || m.DevDependencies[name] != ""
}

func readPackage(f folder) (m packageJSON) {
	_ = json.Unmarshal([]byte(f.read("package.json")), &m) // What can be read of it will do.
	return m
}

// provides reports whether a dependency brings a tool along, as @biomejs/biome and eslint-config-next do.
func (m packageJSON) provides(tool string) bool {
	names := slices.Concat(slices.Collect(maps.Keys(m.Dependencies)), slices.Collect(maps.Keys(m.DevDependencies)))
	return m.needs("react-scripts") || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, tool) })
}

// scriptCall matches a script's call of others.
var scriptCall = regexp.MustCompile(`\b(?:npm|pnpm|yarn|bun)(?: run)?(?: -\S+)* ([\w:-]+)|\b(?:run-[sp]|npm-run-all)\b([^&;]*)`)

// expand returns all that a script runs, through the package's other scripts too.
func (m packageJSON) expand(name string) (script string) {
	if name == "" {
		return ""
	}
	seen := map[string]bool{}
	for queue := []string{name, "pre" + name, "post" + name}; len(queue) > 0; queue = queue[1:] {
		for _, other := range slices.Sorted(maps.Keys(m.Scripts)) {
			if called, _ := path.Match(strings.Trim(queue[0], `"'`), other); !called || seen[other] {
				continue
			}
			seen[other], script = true, script+m.Scripts[other]+"\n"
			for _, call := range scriptCall.FindAllStringSubmatch(m.Scripts[other], -1) {
				queue = append(queue, strings.Fields(call[1]+call[2])...)
			}
		}
	}
	return script
}

// rootScripts returns all that a script of the project's root runs, or "".
func rootScripts(root folder, name string) string { return readPackage(root).expand(name) }

// nodePackage is a package with the manager that runs its scripts.
type nodePackage struct {
	packageJSON
	f       folder
	manager string
	// workspace is the package at the root of its workspace, which may be itself.
	workspace packageJSON
}

// script returns the first of the names that is a real script, and fit to judge work.
func (n nodePackage) script(names ...string) string {
	provided := func(linter string) bool {
		return n.provides(linter) || n.workspace.provides(linter) || n.f.provides(linter, "")
	}
	return first(names, func(name string) bool {
		return !placeholder.MatchString(n.Scripts[name]) && n.f.accepts(n.run(name), n.expand(name), provided)
	})
}

// run returns the command for a script, or "" for "".
func (n nodePackage) run(script string) string {
	if script == "test" && n.manager != "bun" { // "bun test" would pass the script by.
		return n.manager + " test"
	}
	return after(n.manager+" run ", script)
}

// tool returns the command for a program among the dependencies, or "" for "".
func (n nodePackage) tool(command string) string {
	return after(map[string]string{"npm": "npx --no -- ", "pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}[n.manager], command)
}

func node(f folder) Project {
	m := readPackage(f)
	p := Project{Language: "JavaScript"}
	if f.has("tsconfig.json", "*/*/tsconfig.json") || m.needs("typescript") {
		p.Language = "TypeScript"
	}
	p.PackageManager, p.InstallCommand = nodeManager(f, m)
	root := nodePackage{m, f, p.PackageManager, m}
	p.TestingFramework, p.TestCommand = root.tests()
	p.QualityCheck = root.checks()

	var memberTests, memberChecks []string
	for _, dir := range members(f) {
		member := nodePackage{readPackage(f.sub(dir)), f.sub(dir), p.PackageManager, m}
		framework, tests := member.tests()
		p.TestingFramework = cmp.Or(p.TestingFramework, framework)
		from := folder{dir: dir}
		memberTests, memberChecks = append(memberTests, from.within(tests)), append(memberChecks, from.within(member.checks()))
	}
	if root.script(testScripts...) == "" {
		p.TestCommand = cmp.Or(all(memberTests...), p.TestCommand)
	}
	p.QualityCheck = cmp.Or(p.QualityCheck, all(memberChecks...))
	if p.TestCommand == "" && p.PackageManager == "bun" && f.has("**/*.test.*") {
		p.TestingFramework, p.TestCommand = "bun:test", "bun test"
	}
	return p
}

// members returns the folders of a workspace's packages.
func members(f folder) (dirs []string) {
	var listed struct{ Packages []string }
	workspaces := readPackage(f).Workspaces
	if json.Unmarshal(workspaces, &listed.Packages) != nil && json.Unmarshal(workspaces, &listed) != nil {
		_ = yaml.Unmarshal([]byte(f.read("pnpm-workspace.yaml")), &listed) // Without it there are none.
	}
	for _, pattern := range listed.Packages {
		for _, manifest := range f.matches(path.Join(pattern, "package.json")) {
			if dir := path.Dir(manifest); dir != "." && !slices.Contains(dirs, dir) && !sideline.MatchString(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func nodeContains(outer folder, inner string) bool {
	return slices.ContainsFunc(members(outer), func(dir string) bool { return inner == dir || strings.HasPrefix(inner, dir+"/") })
}

// checks returns the command for the package's linter and type check.
func (n nodePackage) checks() string {
	check := n.script("check")
	done := n.expand(check)
	var lint, types string
	if check == "" || mentioned(done, "lint", "eslint", "biome", "oxlint", "ultracite", "turbo") == "" {
		lint = n.run(n.script("lint", "lint:check", "lint:ci"))
	}
	if check == "" || mentioned(done, "tsc", "typecheck", "svelte", "astro", "turbo", "tsgo") == "" {
		types = n.run(n.script("typecheck", "type-check", "check-types", "check:types", "tsc"))
		if types == "" && n.f.has("tsconfig.json") && n.needs("typescript") && len(members(n.f)) == 0 {
			types = n.tool(n.typeCheck())
		}
	}
	return all(n.run(check), lint, types)
}

func (n nodePackage) typeCheck() string {
	compiler := "tsc"
	if n.needs("vue-tsc") {
		compiler = "vue-tsc"
	}
	if strings.Contains(n.f.read("tsconfig.json"), `"references"`) { // Without -b it would check no file of theirs.
		return compiler + " -b --noEmit"
	}
	return compiler + " --noEmit"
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

var testScripts = []string{"test", "test:ci", "test:run", "test:unit"}

// tests returns the package's framework, and the command for its tests.
func (n nodePackage) tests() (framework, command string) {
	frameworks := []string{"vitest", "jest", "mocha", "ava", "jasmine"}
	name := n.script(testScripts...)
	script := n.expand(name)
	framework = mentioned(script, frameworks...)
	switch {
	case framework != "":
	case strings.Contains(script, " --test"):
		framework = "node:test"
	case strings.Contains(script, "bun test"):
		framework = "bun:test"
	default:
		framework = first(frameworks, n.needs)
	}
	switch {
	case name == "" && framework == "vitest":
		return framework, n.tool("vitest run")
	case name == "":
		return framework, n.tool(framework)
	case strings.Contains(script, "-scripts test") || strings.Contains(script, "craco test"): // These watch unless they are told otherwise.
		return "jest", "CI=true " + n.run(name)
	case strings.HasPrefix(script, "ng test") && !strings.Contains(script, "watch"):
		return framework, n.run(name) + when(n.manager == "npm", " --") + " --watch=false"
	default:
		return framework, n.run(name)
	}
}

// all returns a command that runs each of the commands that are not empty.
func all(commands ...string) (joined string) {
	for _, command := range commands {
		joined += after(" && ", command)
	}
	return strings.TrimPrefix(joined, " && ")
}
