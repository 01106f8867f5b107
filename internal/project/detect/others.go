package detect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

func php(f folder) Project {
	var m struct {
		Scripts    map[string]any
		Require    map[string]string
		RequireDev map[string]string `json:"require-dev"`
	}
	_ = json.Unmarshal([]byte(f.read("composer.json")), &m) // What can be read of it will do.
	needs := func(name string) bool { return m.Require[name] != "" || m.RequireDev[name] != "" }
	// A script is one command or a list of them, and "@name" calls another.
	var expand func(name string, depth int) string
	expand = func(name string, depth int) (script string) {
		commands, isList := m.Scripts[name].([]any)
		if !isList {
			commands = []any{m.Scripts[name]}
		}
		for _, c := range commands {
			command, _ := c.(string)
			script += command + "\n"
			if inner, calls := strings.CutPrefix(command, "@"); calls && depth < 3 {
				script += expand(inner, depth+1)
			}
		}
		return script
	}
	script := func(names ...string) string {
		return after("composer ", first(names, func(name string) bool {
			return m.Scripts[name] != nil && f.accepts("composer "+name, expand(name, 0), f.installed)
		}))
	}
	p := Project{Language: "PHP", PackageManager: "composer", InstallCommand: "composer install"}
	switch {
	case needs("pestphp/pest"):
		p.TestingFramework, p.TestCommand = "Pest", "vendor/bin/pest"
	case needs("symfony/phpunit-bridge") && f.has("bin/phpunit"):
		p.TestingFramework, p.TestCommand = "PHPUnit", "php bin/phpunit"
	case needs("phpunit/phpunit") || f.has("phpunit.xml*"):
		p.TestingFramework, p.TestCommand = "PHPUnit", "vendor/bin/phpunit"
	}
	if f.has("artisan") && p.TestCommand != "" {
		p.TestCommand = "php artisan test"
	}
	p.TestCommand = cmp.Or(script("test", "tests", "phpunit", "test:unit"), p.TestCommand)
	p.QualityCheck = all(script("lint", "test:lint", "cs", "cs-check", "phpcs"), script("analyse", "analyze", "phpstan", "test:types"))
	if p.QualityCheck == "" {
		p.QualityCheck = all(
			when(needs("laravel/pint"), "vendor/bin/pint --test"),
			when(needs("squizlabs/php_codesniffer") && f.has("phpcs.xml*", ".phpcs.xml*"), "vendor/bin/phpcs"),
			when((needs("phpstan/phpstan") || needs("larastan/larastan")) && f.has("phpstan*.neon*"), "vendor/bin/phpstan analyse"),
			when(needs("vimeo/psalm") && f.has("psalm.xml*"), "vendor/bin/psalm"),
		)
	}
	return p
}

func dotnet(f folder) Project {
	p := Project{Language: "C#", PackageManager: "nuget"}
	if len(f.sources(".fs")) > len(f.sources(".cs")) {
		p.Language = "F#"
	}
	// Among several solutions and projects, dotnet must be told which.
	target := ""
	if found := slices.Concat(f.matches("*.{sln,slnx}"), f.matches("*.{cs,fs}proj")); len(found) > 1 {
		solutions := found[:max(1, len(f.matches("*.{sln,slnx}")))]
		target = " " + text.ShellWord("./"+slices.MinFunc(solutions, func(a, b string) int { return len(a) - len(b) }))
	}
	projects := f.matches("**/*.{csproj,fsproj,props}")
	frameworks := map[string]string{"xunit": "xUnit", "nunit": "NUnit", "mstest": "MSTest", "tunit": "TUnit"}
	p.TestingFramework = frameworks[mentioned(f.read(projects...), "xunit", "nunit", "mstest", "tunit")]
	p.InstallCommand, p.QualityCheck = "dotnet restore"+target, "dotnet build"+target
	p.TestCommand = when(p.TestingFramework != "" || f.has("*.{sln,slnx}"), "dotnet test"+target)
	return p
}

func elixir(f folder) Project {
	return Project{
		Language: "Elixir", PackageManager: "mix", InstallCommand: "mix deps.get", TestingFramework: "ExUnit", TestCommand: "mix test",
		QualityCheck: all(when(f.has(".formatter.exs"), "mix format --check-formatted"), when(mentioned(f.read("mix.exs"), "credo") != "", "mix credo")),
	}
}

func swift(f folder) Project {
	return Project{
		Language: "Swift", PackageManager: "swiftpm", InstallCommand: "swift package resolve", TestCommand: "swift test",
		QualityCheck: all("swift build", when(f.has(".swiftlint.yml") && f.hasLinter("swiftlint"), "swiftlint")),
	}
}

func dart(f folder) Project {
	tool := cmp.Or(mentioned(f.read("pubspec.yaml"), "flutter"), "dart")
	return Project{
		Language: "Dart", PackageManager: "pub", InstallCommand: tool + " pub get", TestCommand: when(f.has("test"), tool+" test"), QualityCheck: tool + " analyze",
	}
}

// cmakeBuild configures a folder that git ignores, whatever the project's .gitignore says.
const cmakeBuild = "cmake -S . -B .cmake-build && echo '*' > .cmake-build/.gitignore"

func cmake(f folder) Project {
	const build = "cmake --build .cmake-build"
	lists := f.read(f.matches("{,*/}CMakeLists.txt")...)
	if !strings.Contains(strings.ToLower(f.read("CMakeLists.txt")), "project") && f.dir != "." { // It is a piece of some other build.
		return Project{Language: "C++"}
	}
	p := Project{Language: "C++", PackageManager: "cmake", InstallCommand: cmakeBuild, QualityCheck: build}
	if len(f.sources(".c")) > len(f.sources(".cc", ".cpp", ".cxx")) {
		p.Language = "C"
	}
	if cmakeTests.MatchString(lists) {
		p.TestingFramework, p.TestCommand = "CTest", build+" && ctest --test-dir .cmake-build --output-on-failure --no-tests=error"
	}
	for _, option := range cmakeTestOption.FindAllStringSubmatch(lists, -1) {
		p.InstallCommand = strings.Replace(p.InstallCommand, " &&", " -D"+option[1]+"=ON &&", 1)
	}
	return p
}

var (
	cmakeTests = regexp.MustCompile(`(?i)\b(?:enable_testing|add_test|\w+_discover_tests)\s*\(|include\s*\(\s*CTest`)
	// cmakeTestOption matches the switch without which a project builds no tests.
	cmakeTestOption = regexp.MustCompile(`(?i:option)\s*\(\s*(\w*(?:BUILD|ENABLE|WITH)_?(?:UNIT_)?TEST(?:S|ING)?)\b`)
)

// hasLinter reports whether a linter that the project configures, but cannot fetch, is installed. Otherwise it notes that.
func (f folder) hasLinter(name string) bool {
	if !f.installed(name) {
		f.note("%s is configured but not installed, so it is not used.", name)
	}
	return f.installed(name)
}

// when returns the command if the condition holds, and otherwise "".
func when(condition bool, command string) string {
	if !condition {
		return ""
	}
	return command
}
