package detect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func golang(f folder) Project {
	packages := "./..."
	if f.has("go.work") {
		packages = "work" // All the modules of the workspace.
	}
	p := Project{
		Language: "Go", PackageManager: "go modules", InstallCommand: "go mod download",
		TestingFramework: "testing", TestCommand: "go test " + packages, QualityCheck: "go vet " + packages,
	}
	// The comment "// indirect" is what tells a dependency's choice from the project's own choice.
	for line := range strings.Lines(f.read("go.mod")) {
		if !strings.Contains(line, "// indirect") {
			p.TestingFramework = cmp.Or(mentioned(line, "ginkgo", "testify"), p.TestingFramework)
		}
	}
	switch {
	case !f.has(".golangci.*"):
	case goLintTool.MatchString(f.read("go.mod")):
		p.QualityCheck = all(p.QualityCheck, "go tool golangci-lint run")
	case f.hasLinter("golangci-lint"):
		p.QualityCheck = all(p.QualityCheck, "golangci-lint run")
	}
	return p
}

// goLintTool matches golangci-lint among a module's tools.
var goLintTool = regexp.MustCompile(`(?m)/cmd/golangci-lint\s*$`)

// goContains reports whether a module is in a workspace. No module's ./... enters another.
func goContains(outer folder, inner string) bool {
	return slices.ContainsFunc(strings.Fields(outer.read("go.work")), func(word string) bool { return filepath.Clean(word) == inner })
}

func rustContains(outer folder, _ string) bool {
	return strings.Contains(outer.read("Cargo.toml"), "[workspace")
}

func rust(f folder) Project {
	scope := ""
	if rustContains(f, "") {
		scope = " --workspace"
	}
	return Project{
		Language: "Rust", PackageManager: "cargo", InstallCommand: "cargo fetch",
		TestingFramework: "cargo test", TestCommand: "cargo test" + scope, QualityCheck: "cargo clippy" + scope + " --all-targets",
	}
}

func java(f folder) Project {
	p := Project{Language: "Java"}
	if len(f.sources(".kt")) > len(f.sources(".java")) {
		p.Language = "Kotlin"
	}
	build := f.read("pom.xml", "build.gradle", "build.gradle.kts", "app/build.gradle", "app/build.gradle.kts", "gradle/libs.versions.toml")
	p.TestingFramework = map[string]string{"testng": "TestNG", "junit": "JUnit", "usejunitplatform": "JUnit"}[mentioned(build, "testng", "junit", "usejunitplatform")]
	// tool prefers the project's own wrapper.
	tool := func(name, wrapper string) string {
		if f.has(wrapper) {
			return "./" + wrapper
		}
		return name
	}
	if f.has("pom.xml") {
		mvn := tool("mvn", "mvnw") + " -B "
		p.PackageManager, p.TestCommand, p.QualityCheck = "maven", mvn+"test", mvn+"-DskipTests verify"
		p.InstallCommand = mvn + "test-compile" // Unlike dependency:resolve, it finds sibling modules.
	} else {
		gradle := tool("gradle", "gradlew") + " "
		p.PackageManager, p.TestCommand, p.QualityCheck = "gradle", gradle+"test", gradle+"check -x test"
		p.InstallCommand = gradle + "assemble"
	}
	return p
}

func ruby(f folder) Project {
	p, gems := Project{Language: "Ruby", PackageManager: "bundler", InstallCommand: "bundle install"}, f.read(append(f.matches("*.gemspec"), "Gemfile")...)
	switch {
	case f.has(".rspec") || mentioned(gems, "rspec") != "":
		p.TestingFramework, p.TestCommand = "RSpec", "bundle exec rspec"
	case f.has("bin/rails") && f.has("test"):
		p.TestingFramework, p.TestCommand = "Minitest", "bin/rails test"
	case f.has("Rakefile") && f.has("test"):
		p.TestCommand = "bundle exec rake test"
		if mentioned(gems, "minitest") != "" {
			p.TestingFramework = "Minitest"
		}
	}
	p.QualityCheck = after("bundle exec ", mentioned(gems, "rubocop"))
	return p
}
