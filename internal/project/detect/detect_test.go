package detect

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

type files map[string]string

func everything(string) bool { return true }

func TestProjects(t *testing.T) {
	const (
		npmInit = `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`
		pip     = makeVenv + " && .venv/bin/python -m pip install "
	)
	// A row is: language | manager | framework | test | quality | naming | install.
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"nothing": {files{"README.md": ""}, "||||||"},
		"make": {
			files{"Makefile": ".PHONY: deps\ntest := 1\nvet ::= 1\nall check: a.o\n\ttest: x\nlint:\ninstall:\n"},
			"|||make check|make lint||",
		},
		"go": {
			files{"go.mod": "require github.com/stretchr/testify v1 // indirect", "Makefile": "test:"},
			"Go|go modules|testing|make test|go vet ./...||go mod download",
		},
		"go with tools, and some JavaScript": {
			files{"go.mod": "require github.com/stretchr/testify v1", ".golangci.yml": "", "a_b.go": "", "b.go": "", "package.json": "{}", "a.js": "", "node_modules/a.js": "", "node_modules/b.js": ""},
			"Go|go modules|testify|go test ./...|go vet ./... && golangci-lint run|snake_case|go mod download",
		},
		"go workspace":            {files{"go.work": ""}, "Go|go modules|testing|go test work|go vet work||go mod download"},
		"npm's placeholder":       {files{"package.json": npmInit}, "JavaScript|npm|||||npm install"},
		"a placeholder, and make": {files{"package.json": `{"scripts": {"test": "echo none; exit 0"}}`, "Makefile": "test:"}, "JavaScript|npm||make test|||npm install"},
		"damaged package.json":    {files{"package.json": `{"scr`}, "JavaScript|npm|||||npm install"},
		"npm": {
			files{"package.json": "\uFEFF" + `{"scripts": {"test": "echo go && node --test", "lint": "eslint ."}}`, "package-lock.json": "", "myLib.js": ""},
			"JavaScript|npm|node:test|npm test|npm run lint|camelCase|npm ci",
		},
		"pnpm": {
			files{"package.json": `{"scripts": {"lint": "biome ci"}, "devDependencies": {"vitest": "1", "typescript": "5"}}`, "pnpm-lock.yaml": "", "tsconfig.json": "", "src/a-b.test.ts": ""},
			"TypeScript|pnpm|vitest|pnpm exec vitest run|pnpm run lint && pnpm exec tsc --noEmit|kebab-case|pnpm install --frozen-lockfile",
		},
		"yarn 1": {files{"package.json": `{"scripts": {"test": "jest"}}`, "yarn.lock": ""}, "JavaScript|yarn|jest|yarn test|||yarn install --frozen-lockfile"},
		"yarn 4, with a stale lock": {
			files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"check": "x"}}`, "yarn.lock": "", "pnpm-lock.yaml": ""},
			"JavaScript|yarn|||yarn run check||yarn install --immutable",
		},
		"bun":          {files{"package.json": "{}", "bun.lock": "", "a.test.ts": ""}, "JavaScript|bun|bun:test|bun test|||bun install --frozen-lockfile"},
		"bun's script": {files{"package.json": `{"scripts": {"test": "mocha"}}`, "bun.lockb": ""}, "JavaScript|bun|mocha|bun run test|||bun install --frozen-lockfile"},
		"uv": {
			files{"pyproject.toml": "[dependency-groups]\ndev = ['pytest>=8', 'ruff', 'mypy']\n[tool.mypy]\nstrict = true", "uv.lock": ""},
			"Python|uv|pytest|uv run pytest|uv run ruff check . && uv run mypy .||uv sync",
		},
		"poetry": {
			files{"pyproject.toml": "[tool.poetry]\nname = 'a' # not pytest", "manage.py": ""},
			"Python|poetry|unittest|poetry run python manage.py test|||poetry install",
		},
		"pip": {
			files{"requirements.txt": "flask\r\n", "requirements-dev.txt": "pytest-cov\r\nflake8\r\n"},
			"Python|pip|pytest|.venv/bin/python -m pytest|.venv/bin/python -m flake8 --extend-exclude .venv||" + pip + "-r requirements.txt -r requirements-dev.txt",
		},
		"pip with extras": {
			files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']"},
			"Python|pip|pytest|.venv/bin/python -m pytest|||" + pip + "-e '.[test]'",
		},
		"unittest": {files{"pyproject.toml": "", "tests/test_a.py": "import unittest"}, "Python|pip|unittest|python3 -m unittest discover -s tests|||"},
		"rust":     {files{"Cargo.toml": "[workspace]"}, "Rust|cargo|cargo test|cargo test --workspace|cargo clippy --workspace --all-targets||cargo fetch"},
		"maven": {
			files{"pom.xml": "<!-- testng --><artifactId>junit-jupiter</artifactId>", "mvnw": "", "src/App.java": ""},
			"Java|maven|JUnit|./mvnw -B test|./mvnw -B -DskipTests verify|PascalCase|./mvnw -B test-compile",
		},
		"gradle": {files{"build.gradle.kts": "useJUnitPlatform()", "a.kt": ""}, "Kotlin|gradle|JUnit|gradle test|gradle check -x test||gradle assemble"},
		"rspec":  {files{"Gemfile": "gem 'rspec-rails'\ngem 'rubocop'"}, "Ruby|bundler|RSpec|bundle exec rspec|bundle exec rubocop||bundle install"},
		"php, and its assets": {
			files{"composer.json": `{"scripts": {"test": "phpunit"}}`, "src/Loan.php": "", "package.json": `{"scripts": {"dev": "vite"}}`},
			"PHP|composer||composer test||PascalCase|composer install",
		},
		"laravel": {
			files{"composer.json": `{"require-dev": {"pestphp/pest": "3", "laravel/pint": "1"}, "scripts": {"lint": ["pint"]}}`, "artisan": ""},
			"PHP|composer|Pest|php artisan test|vendor/bin/pint --test||composer install",
		},
		"elixir": {files{"mix.exs": "{:credo, []}", ".formatter.exs": ""}, "Elixir|mix|ExUnit|mix test|mix format --check-formatted && mix credo||mix deps.get"},
		".NET": {
			files{"My App.sln": "", "a.csproj": "", "t/t.csproj": `<PackageReference Include="xunit"/>`},
			"C#|nuget|xUnit|dotnet test './My App.sln'|dotnet build './My App.sln'||dotnet restore './My App.sln'",
		},
		"swift":   {files{"Package.swift": ""}, "Swift|swiftpm||swift test|swift build|PascalCase|swift package resolve"},
		"flutter": {files{"pubspec.yaml": "sdk: flutter", "test/a.dart": "", "android/build.gradle": ""}, "Dart|pub||flutter test|flutter analyze||flutter pub get"},
		"cmake": {
			files{"CMakeLists.txt": "option(A_BUILD_TESTS x OFF)\nenable_testing()", "a.c": "", "lib/CMakeLists.txt": ""},
			"C|cmake|CTest|cmake --build .cmake-build && ctest --test-dir .cmake-build --output-on-failure --no-tests=error|cmake --build .cmake-build||" +
				"cmake -S . -B .cmake-build -DA_BUILD_TESTS=ON && echo '*' > .cmake-build/.gitignore",
		},
		"just, past a recipe that needs an argument": {files{"justfile": "test *args:\n  run\nlint file:\n  look"}, "|||just test|||"},
		"Task": {files{"Taskfile.yml": "tasks:\n  test: {cmds: [run]}\n  lint: {deps: [fmt]}\n  fmt: gofmt -w ."}, "|||task test|||"},
		"make, in Python's environment": {
			files{"Makefile": "test:\n\tpytest\n", "requirements.txt": "pytest"},
			"Python|pip|pytest|(. .venv/bin/activate && make test)|||" + pip + "-r requirements.txt",
		},
		"make leaves a part out": {
			files{"Makefile": "test:\n\tgo test ./...\n", "go.mod": "", "a.go": "", "b.go": "", "my web/package.json": `{"scripts": {"test": "jest"}}`, "my web/a.js": ""},
			"Go, JavaScript|go modules, npm|testing, jest|make test && (cd 'my web' && npm test)|go vet ./...||go mod download && (cd 'my web' && npm install)",
		},
		"two languages": {
			files{"package.json": `{"scripts": {"test": "jest"}}`, "web/a.js": "", "web/b.js": "", "requirements.txt": "pytest", "server/test_loans.py": ""},
			"JavaScript, Python|npm, pip|jest, pytest|npm test && .venv/bin/python -m pytest|||npm install && " + pip + "-r requirements.txt",
		},
		"a workspace's packages": {
			files{"package.json": `{"workspaces": ["packages/*"]}`, "bun.lock": "", "packages/web/package.json": `{"scripts": {"test": "vitest run"}}`, "packages/web/a.test.ts": ""},
			"JavaScript|bun|vitest|(cd packages/web && bun run test)|||bun install --frozen-lockfile",
		},
		"mypy's own files, and a linter that nothing installs": {
			files{"pyproject.toml": "[tool.ruff]\n[tool.mypy]\nfiles = ['src']", "requirements-dev.txt": "pytest\nmypy"},
			"Python|pip|pytest|.venv/bin/python -m pytest|.venv/bin/python -m mypy||" + pip + "-r requirements-dev.txt",
		},
		"a check that rewrites": {files{"package.json": `{"scripts": {"check": "npm run fmt", "fmt": "prettier --write ."}}`}, "JavaScript|npm|||||npm install"},
		"a test that watches": {
			files{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest"}}`}, "JavaScript|npm|jest|npm run test:ci|||npm install",
		},
		"rails, and its package.json": {
			files{"Gemfile": "# gem 'rspec'", "bin/rails": "", "test/a_test.rb": "", "package.json": npmInit},
			"Ruby|bundler|Minitest|bin/rails test|||bundle install",
		},
	} {
		root := t.TempDir()
		for name, content := range c.files {
			testkit.Write(t, filepath.Join(root, name), content)
		}
		w := strings.Split(c.want, "|")
		if diff := cmp.Diff(Project{w[0], w[1], w[2], w[3], w[4], w[5], w[6], nil}, In(root, everything), cmpopts.IgnoreFields(Project{}, "Notes")); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
	}
}

func TestNotesSayWhatIsPassedOverOrCannotRun(t *testing.T) {
	root := t.TempDir()
	for name, content := range (files{
		"go.mod": "", "a.go": "", "b.go": "", ".golangci.yml": "", "Makefile": "lint:\n\tgolangci-lint run\n", "examples/x/go.mod": "",
		"web/a.js": "", "web/package.json": `{"scripts": {"lint": "eslint --fix .", "typecheck": "tsc"}}`,
	}) {
		testkit.Write(t, filepath.Join(root, name), content)
	}
	want := []string{
		"golangci-lint is configured but not installed, so it is not used.",
		"In web, `npm run lint` is not used: it rewrites files.",
		"The projects in these folders are left out: examples/x.",
		"In web, no tests were found for the JavaScript code.",
		"`make lint` is not used: nothing installs golangci-lint.",
		"npm is not on the PATH, so the commands that need it cannot run here.",
	}
	if diff := cmp.Diff(want, In(root, func(program string) bool { return program == "go" }).Notes); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestNaming(t *testing.T) {
	for names, want := range map[string]string{
		"main.go main_test.go test_a.py __init__.py": "",
		"a-b.ts c-d.spec.ts App.tsx index.ts":        "kebab-case",
		"a-b.ts aB.ts":                               "",
		strings.Repeat("a.go ", 20) + "a_linux.go":   "lowercase",
	} {
		if got := naming(strings.Fields(names)); got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}
