package detect

import (
	"path/filepath"
	"regexp"
	"slices"
)

var (
	// rewriting matches a command that changes files, unless it matches onlyLooking too.
	rewriting = regexp.MustCompile(`--(?:write|fix|apply(?:-unsafe)?|in-place|auto-?correct(?:-all)?)(?:\s|$)|\b(?:gofmt|gofumpt|goimports|prettier|shfmt)\b.* -w\b|\brubocop\b.* -[aA]\b|` +
		`\b(?:black|isort|pint|phpcbf|ruff format|cargo (?:\+\w+ )?fmt|go fmt|go mod tidy|mix format|dotnet format|deno fmt|php-cs-fixer fix|pre-commit run)(?:\s|$)`)
	onlyLooking = regexp.MustCompile(`--(?:check|diff|dry-run|test|verify-no-changes)|\binstall\b`)
	watching    = regexp.MustCompile(`--watch(?:All)?(?:\s|$)|\b(?:nodemon|ptw|cargo watch|cypress open)\b|\bvitest (?:watch|--ui)`)
	// inContainer matches a command in a container that is already running, which has another checkout's code.
	inContainer = regexp.MustCompile(`\bdocker(?:[ -]compose)?\b.* exec\b`)
	// linterCall matches a linter that is started by its bare name, or from the project's own environment.
	linterCall = regexp.MustCompile(`^[\s@(-]*(?:(?:uv|poetry|pipenv) run |python3? -m )?` +
		`(golangci-lint|staticcheck|shellcheck|hadolint|yamllint|swiftlint|ruff|flake8|pylint|mypy|pyright|eslint|biome|oxlint|prettier|stylelint)(?:\s|$)`)
	separator = regexp.MustCompile(`\n|&&|\|\||;`)
	// remark matches what a recipe only says.
	remark = regexp.MustCompile(`(?m)(?:^|\s)@?#.*|\b(?:echo|printf) +(?:-e +)?(?:"[^"]*"|'[^']*')`)
)

// accepts reports whether an entry point that runs script can judge an agent's work, and otherwise notes why not.
// Provided reports whether a linter will be there.
func (f folder) accepts(entry, script string, provided func(linter string) bool) bool {
	for _, command := range separator.Split(remark.ReplaceAllString(script, ""), -1) {
		why := ""
		switch linter := linterCall.FindStringSubmatch(command); {
		case rewriting.MatchString(command) && !onlyLooking.MatchString(command):
			why = "it rewrites files"
		case watching.MatchString(command):
			why = "it never ends"
		case inContainer.MatchString(command):
			why = "it runs in a container that would not have the agent's work"
		case linter != nil && !provided(linter[1]):
			why = "nothing installs " + linter[1]
		default:
			continue
		}
		f.note("`%s` is not used: %s.", entry, why)
		return false
	}
	return true
}

// provides reports whether a linter is installed, is among the project's dependencies, or is fetched or looked for by a runner's own source.
func (f folder) provides(linter, source string) bool {
	fetched := regexp.MustCompile(`(?:install|command -v|which)\b.*` + linter + `|` + linter + `.*install\.sh`)
	if f.installed(linter) || fetched.MatchString(source) {
		return true
	}
	for _, dir := range slices.Concat([]string{"."}, f.matches("*/{pyproject.toml,requirements.txt,package.json}")) {
		if part := f.sub(filepath.Dir(dir)); pythonInstalls(part, linter) || readPackage(part).provides(linter) {
			return true
		}
	}
	return false
}
