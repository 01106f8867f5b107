package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// Role is what a file is to a project's checks.
type Role int

// The roles.
const (
	// Product is what the checks judge: code, and whatever else is none of the below. It may hold inline tests.
	Product Role = iota
	// Test is a test, or a helper, fixture or snapshot of one.
	Test
	// Runner configures or launches the tests, and Linter configures a linter, a formatter or a type checker.
	Runner
	Linter
	// Manifest lists dependencies, and may configure checks in some of its parts.
	Manifest
	// Generated is a lock file, or another that a tool writes and nobody reads.
	Generated
	// Prose is documentation.
	Prose
)

// IsCheck reports whether files of the role belong to the checks as a whole.
func (r Role) IsCheck() bool { return r == Test || r == Runner || r == Linter }

// conventions give a file the role of the first row that matches. A pattern without a slash is matched against the file's name.
var conventions = []struct {
	role     Role
	patterns string
}{
	{Runner, `**/node_modules/** **/site-packages/**`},
	{Generated, `package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb *.lock *.lockfile go.sum go.work.sum packages.lock.json
		*.min.{js,css} *.{js,css}.map *.pb.go *_pb2.py *.pyc vendor/** dist/**`},
	{Runner, `conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc {site,user}customize.py *.pth
		{,src/}{pytest,_pytest,unittest,doctest}{.py,/**}
		{jest,vitest,vite,playwright,cypress,ava,karma}.{config,conf,setup,workspace}.* {setupTests,test-setup,vitest-setup,jest-setup}.*
		.mocharc* .taprc .nycrc* .c8rc* .npmrc .yarnrc* bunfig.toml node.config.json
		**/.cargo/config{,.toml} nextest.toml .rspec phpunit.xml* junit-platform.properties testng.xml *.runsettings`},
	{Test, `*_test.* *_tests.{rs,py} *_spec.{rb,lua} *.{test,spec,test-d,cy}.* *-test.{js,mjs,cjs,ts,sh} test-*.{js,mjs,cjs,ts} test_*.{py,rb,c,cc,cpp,sh,lua}
		test.{js,mjs,cjs,ts,py,sh} tests.{py,rs} *?{Test,Tests,Spec}.{java,kt,scala,groovy,cs,swift,php} *.{bats,feature}
		*.{snap,golden,ambr,expected} *.{approved,verified,golden,expected}.*
		**/{test,tests,Tests,__tests__,testdata,test-data,test_data,testutil,testutils,test-utils,test_utils,e2e,cypress}/**
		**/{__snapshots__,__mocks__,__fixtures__,golden,goldens,*.Tests}/** fixtures/** spec/**/*.{rb,js,mjs,ts} spec/{fixtures,support}/**`},
	{Linter, `.golangci.* staticcheck.conf revive.toml .eslintrc* .eslintignore eslint.config.* biome.json* .oxlintrc* .prettierrc* .prettierignore
		tsconfig*.json jsconfig.json {,.}ruff.toml .flake8 {,.}pylintrc {,.}mypy.ini pyrightconfig.json {,.}clippy.toml {,.}rustfmt.toml
		.rubocop*.yml checkstyle*.xml detekt.yml phpstan*.neon .shellcheckrc`},
	{Manifest, `package.json deno.json* composer.json pyproject.toml setup.cfg requirements*.txt Pipfile Cargo.toml go.mod go.work Gemfile
		pom.xml build.gradle* *.csproj`},
	{Prose, `*.{md,mdx,rst,adoc} {LICENSE,NOTICE,AUTHORS,CHANGELOG,CHANGES}{,.txt} .gitignore .github/**`},
}

// testWords are such that every pattern for a Test has one of them, whichever of its alternatives is taken.
var testWords = strings.Fields("est pec .cy. .bats .feature snap golden .ambr .expected .approved. .verified. e2e cypress mocks fixtures")

// mayBeTest is a quick way to pass over most of a large tree, before its paths are matched with the conventions.
func mayBeTest(file string) bool {
	return slices.ContainsFunc(testWords, func(word string) bool { return strings.Contains(file, word) })
}

// RoleOf returns the role of a file, given from the project's root, by the conventions
// of the main ecosystems and then by globs, which are the checks key's.
func RoleOf(file string, globs []string) Role {
	role, _ := corrected(conventional(file), file, globs)
	return role
}

func conventional(file string) Role {
	for _, row := range conventions {
		for pattern := range strings.FieldsSeq(row.patterns) {
			subject := file
			if !strings.Contains(pattern, "/") {
				subject = path.Base(file)
			}
			if doublestar.MatchUnvalidated(pattern, subject) {
				return row.role
			}
		}
	}
	return Product
}

// corrected applies globs in order: one makes what it matches a check, and one that
// starts with ! makes that a product. It also reports whether any has matched.
func corrected(role Role, file string, globs []string) (_ Role, matched bool) {
	for _, glob := range globs {
		pattern, lifts := strings.CutPrefix(glob, "!")
		switch {
		case !doublestar.MatchUnvalidated(pattern, file) && !doublestar.MatchUnvalidated(path.Join(pattern, "**"), file):
			continue
		case lifts:
			role = Product
		case !role.IsCheck():
			role = Test
		}
		matched = true
	}
	return role, matched
}

var generatedMark = regexp.MustCompile(`(?im)^\W*(?:code generated .* do not edit|@generated|auto-?generated\b.*do not (?:edit|modify))`)

// SaysGenerated reports whether a file's first lines say that a tool wrote it.
func SaysGenerated(text string) bool { return generatedMark.MatchString(text[:min(len(text), 500)]) }

// isTestCode reports whether a file of the role Test is a program, as opposed to a fixture.
func isTestCode(file string) bool {
	isData := func(folder string) bool {
		return strings.Contains(folder, "data") || strings.Contains(folder, "fixtures")
	}
	return source.LanguageOf(file) != source.Plain && !slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isData)
}

// stem returns a file's name without its extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
