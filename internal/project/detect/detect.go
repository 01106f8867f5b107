// Package detect works out a project's languages and commands from its files.
// It runs nothing.
package detect

import (
	"regexp"
	"slices"
	"strings"
)

// Project is what was found. What is unknown is empty. The commands are shell text to run
// in the project's root, and are made only of this package's words and of quoted paths.
type Project struct {
	// Language, PackageManager and TestingFramework list those of all the project's parts, the main part first.
	Language         string
	PackageManager   string
	TestingFramework string
	TestCommand      string
	// QualityCheck runs the linters and type checks, and changes no file.
	QualityCheck string
	// FileNaming is snake_case, kebab-case, camelCase, PascalCase or lowercase.
	FileNaming string
	// InstallCommand fetches the dependencies in a fresh checkout.
	InstallCommand string
	// Notes say, a sentence each, what was passed over, not found, or cannot run here.
	Notes []string
}

// stack is a language's tools.
type stack struct {
	// manifests are the patterns of which any shows the stack.
	manifests  []string
	extensions []string
	// tools are the words by which a recipe shows that it deals with the stack.
	tools    string
	describe func(folder) Project
	// contains reports whether the project in a folder takes in the one in a folder below it. Nil stands for always.
	contains func(outer folder, inner string) bool
}

var stacks = []stack{
	{[]string{"go.mod", "go.work"}, []string{".go"}, "go gotestsum ginkgo golangci", golang, goContains},
	{[]string{"Cargo.toml"}, []string{".rs"}, "cargo", rust, rustContains},
	{
		[]string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"}, []string{".py"},
		"pytest python uv poetry tox nox ruff mypy flake hatch pdm", python, nil,
	},
	{[]string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}, []string{".java", ".kt"}, "mvn mvnw gradle gradlew", java, nil},
	{[]string{"Gemfile"}, []string{".rb"}, "bundle rake rspec rails", ruby, nil},
	{[]string{"composer.json"}, []string{".php"}, "composer php phpunit pest artisan sail", php, nil},
	{[]string{"*.sln", "*.slnx", "*.csproj", "*.fsproj"}, []string{".cs", ".fs"}, "dotnet", dotnet, nil},
	{[]string{"mix.exs"}, []string{".ex", ".exs"}, "mix", elixir, nil},
	{[]string{"pubspec.yaml"}, []string{".dart"}, "dart flutter", dart, nil},
	{[]string{"Package.swift"}, []string{".swift"}, "swift xcodebuild", swift, nil},
	{[]string{"CMakeLists.txt"}, []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"}, "cmake ctest", cmake, nil},
	{
		[]string{"package.json"}, []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte"},
		"npm npx pnpm yarn bun node jest vitest eslint tsc turbo", node, nodeContains,
	},
}

// In describes the project whose root is dir. The project's own entry points come first: the targets
// of Make, just or Task, and then its packages' scripts. Each part that they leave out adds its own commands.
// Installed reports whether a program is on the PATH. A file that cannot be read or parsed says nothing.
func In(dir string, installed func(program string) bool) Project {
	root := folder{root: dir, dir: ".", files: survey(dir), installed: installed, notes: new([]string)}
	parts := partsOf(root)
	p := Project{
		Language:         listOf(parts, func(p part) string { return p.Language }),
		PackageManager:   listOf(parts, func(p part) string { return p.PackageManager }),
		TestingFramework: listOf(parts, func(p part) string { return p.TestingFramework }),
		TestCommand:      tests.command(root, parts),
		QualityCheck:     checks.command(root, parts),
		InstallCommand:   installCommand(root, parts),
	}
	if len(parts) > 0 {
		p.FileNaming = naming(parts[0].sources)
	}
	root.noteMissingPrograms(p.InstallCommand, p.TestCommand, p.QualityCheck)
	p.Notes = *root.notes
	return p
}

func listOf(parts []part, field func(part) string) string {
	var values []string
	for _, p := range parts {
		if value := field(p); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return strings.Join(values, ", ")
}

// programStart matches a program that a command of this package starts from the PATH.
var programStart = regexp.MustCompile(`(?:^|&& )\(?(?:\w+=\w+ )?([a-z][\w-]*) `)

func (f folder) noteMissingPrograms(commands ...string) {
	for _, match := range programStart.FindAllStringSubmatch(all(commands...)+" ", -1) {
		if program := match[1]; program != "cd" && program != "echo" && !f.installed(program) {
			f.note("%s is not on the PATH, so the commands that need it cannot run here.", program)
		}
	}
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
