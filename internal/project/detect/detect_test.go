package detect

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

type files map[string]string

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
			"Go|go modules|testing|go test ./...|go vet ./...||go mod download",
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
			files{"pyproject.toml": "[dependency-groups]\ndev = ['pytest>=8', 'ruff']\n[tool.mypy]\nstrict = true", "uv.lock": ""},
			"Python|uv|pytest|uv run pytest|uv run ruff check . && uv run mypy .||uv sync",
		},
		"poetry": {
			files{"pyproject.toml": "[tool.poetry]\nname = 'a' # not pytest", "manage.py": ""},
			"Python|poetry|unittest|poetry run python manage.py test|||poetry install",
		},
		"pip": {
			files{"requirements.txt": "flask\r\n", "requirements-dev.txt": "pytest-cov\r\nflake8\r\n"},
			"Python|pip|pytest|.venv/bin/python -m pytest|.venv/bin/python -m flake8||" + pip + "-r requirements.txt -r requirements-dev.txt",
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
		if diff := cmp.Diff(Project{w[0], w[1], w[2], w[3], w[4], w[5], w[6]}, In(root)); diff != "" {
			t.Errorf("%s (-want +got)\n%s", name, diff)
		}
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
