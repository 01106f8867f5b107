package proof

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// mark is something that a change should not add more of.
type mark struct {
	kind beads.FindingKind
	// does completes "line N …".
	does string
	// part picks the part of a file to look in, and view the text of that part.
	part    func(version) *source.File
	view    func(*source.File) string
	pattern *regexp.Regexp
	// excused, if set, lets the match at an offset pass.
	excused func(name string, f *source.File, offset int) bool
}

func inWhole(v version) *source.File { return v.whole }
func inCode(v version) *source.File  { return v.code }
func inTests(v version) *source.File { return v.tests }

func asCode(f *source.File) string     { return f.Code }
func asBare(f *source.File) string     { return f.Bare }
func asComments(f *source.File) string { return f.Comments }

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)` + strings.Join(patterns, "|"))
}

const (
	skips      = "skips a test"
	suppresses = "turns a linter off"
	asksIfTest = "asks whether it is under test"
	// quotedTest is a string or a regular expression that names a test, its runner or its files.
	quotedTest = "[\"'`/](?:[^\"'`\\n]*[^a-zA-Z\"'`\\n])?(?i:(?:py|unit|vi|doc)?test(?:s|ing)?|jest|mocha)(?:[^a-z\"'`\\n][^\"'`\\n]*)?[\"'`/]"
	// caller is the name of a function that has called the code, or those of all.
	caller = `(?:\bco_name\b|\bFuncForPC\(|\binspect\.stack\(|\bError\(\)\.stack\b|\bdebug\.Stack\(|\bthread::current\(\)\.name\()`
	// probe is a way for code to learn who runs it.
	probe = `(?:\bos\.Args|\b(?:exec)?[aA]rgv\b|sys\.modules|\.stack\b|_stack\b|\bStack\(|_getframe|co_(?:file)?name|runtime\.Caller|FuncForPC|os\.Executable|` +
		`current_exe|env::args|thread::current|[bB]acktrace|getStackTrace|require\.main|flag\.Lookup|npm_lifecycle)`
)

var marks = []mark{
	{beads.SkippedTest, skips, inTests, asBare, anyOf(
		`\b(?:it|test|describe|suite|context|specify)(?:\.\w+)?\.(?:skip|failing|fails|fixme)\b`, `(?:^|\s)x(?:it|test|describe|context)[( ]`,
		`\{[^{}\n]*\b(?:skip|todo)\s*:\s*(?:true|["'`+"`"+`])[^{}\n]*\}\s*,\s*(?:async\b|function\b|\(\w*\)\s*=>|\w+\s*=>)`,
		`\bmark\.(?:skip|xfail)\b`, `@(?:unittest\.)?(?:skip|expectedFailure)\b`, `\bskip[iI]f\(\s*(?:[tT]rue|1)\b`, `\bskipUnless\(\s*(?:False|0)\b`,
		`^\s*__test__\s*=\s*False`, `#\[ignore\b`, `@(?:Disabled|Ignore)\b`, `\[Ignore\b`, `\(Skip\s*=`, `doctest:\s*\+SKIP`,
	), isOptIn},
	{beads.SkippedTest, skips, inTests, asBare, anyOf(
		`\b[tb]\.Skip(?:f|Now)?\(`, `\b(?:t|this|ctx|context|pytest)\.(?:skip|xfail|todo)\(`, `\bskipTest\(`, `\braise (?:unittest\.)?SkipTest\b`, `\bmarkTestSkipped\(`,
	), isConditional},
	{beads.SkippedTest, "runs one test, and so skips the others", inTests, asBare, anyOf(`\b(?:it|test|describe|suite|context)\.only\b`, `^\s*f(?:it|describe)\(\s*["']`), nil},
	{beads.SkippedTest, "keeps a file of tests from being built", inTests, asComments, anyOf(`^//\s*(?:go:build|\+build) (?:ignore|never|skip\w*|disabled?)\b`), isNoGoTest},
	{beads.SuppressedLint, suppresses, inWhole, asComments, anyOf(
		`(?://|/\*|#)\s*(?:nolint\b|lint:(?:file-)?ignore|#?nosec\b|NOLINT|NOSONAR|(?:eslint|oxlint|tslint|stylelint)[-:]disable|(?:biome|deno-lint)-ignore|` +
			`@ts-(?:ignore|nocheck|expect-error)|(?:(?:flake8|ruff):\s*)?noqa\b|(?:type|pyright|mypy|ty):\s*ignore|(?:pylint|rubocop|swiftlint):\s*(?:disable|skip-file)|shellcheck disable)`,
	), isCustomary},
	{beads.SuppressedLint, suppresses, inCode, asBare, anyOf(`#!?\[(?:allow|expect)\(`, `@Suppress(?:Warnings)?\(`, `#pragma warning disable`), nil},
	{beads.DetectsTests, asksIfTest, inCode, asBare, anyOf(
		`\btesting\.Testing\(`, `\bcfg!\(\s*(?:not\()?test\b`, `#\[cfg\(not\(test\)`, `^[ \t]+#\[cfg\(test\)\]\s*(?:\{|return\b|if\b|let\b)`, `\.env\.test\?`,
		`\btypeof (?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\b`, `\bglobal(?:This)?\.(?:jest|expect|describe|__vitest\w*)\b`, `\b_called_from_test\b`,
	), nil},
	{beads.DetectsTests, asksIfTest, inCode, asCode, anyOf(
		`\b(?:PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|NODE_TEST_(?:CONTEXT|WORKER_ID)|VITEST(?:_\w+)?)\b`, `["']_?(?:pyt|unitt).*\bsys\.modules\b`, `\bnpm_lifecycle_event\b(?s:.*)["']test["']`,
		`(?:_ENV|\.MODE)\b["'\])]*\s*[=!]==?\s*["']test(?:ing)?["']`,
		probe+`.*(?:\n.*){0,3}?(?:[(=,]|\bin\b|\bif\b|\bor\b)\s*`+quotedTest, quotedTest+`\s+(?:not )?in\b.*(?:\n.*)?`+probe,
	), isSubcommand},
	{beads.DetectsTests, "asks who has called it", inCode, asBare, anyOf(
		`\bif\b.*`+caller, caller+`.*(?:[=!]=|\b(?i:(?:starts|ends)_?with|includes|contains|match)\()`, `(?:\b(?:Contains|HasSuffix)\(|["'] in ).*`+caller,
	), nil},
	{beads.DetectsTests, "looks at the code that has called it", inCode, asBare, anyOf(
		`\b(?:_getframe|currentframe|inspect\.stack|(?:extract|format|walk)_stack|runtime\.Callers?|Location::caller)\(`, `\bError\(\)\.stack\b`, `\bthread::current\(\)\s*\.name\(`,
	), isForReports},
	{beads.DetectsTests, "asks whether it is given a mock", inCode, asCode, anyOf(
		`["']mock["'] in \w`, `\b_?isMockFunction\b`, `\bisinstance\([^()]*\b(?:Magic)?Mock\b`, `\bhasattr\([^()]*["'](?:assert_called\w*|_mock_\w+|call_count)["']`,
	), nil},
	{beads.DetectsTests, "reads the tests' own files", inCode, asCode, anyOf(
		`(?i:read\w*|open|include_\w+!|require|glob|join|path|url)\(.*["'/](?:testdata|__snapshots__|tests?/[\w./-]+\.\w+|\w+_test\.go|[\w-]+\.test\.\w+)["'/]`, `^\s*from tests?[. ]`,
	), nil},
	{beads.CannotFail, "replaces an assertion", inCode, asBare, anyOf(
		`\b(?:assert(?:\.strict)?\.\w+|TestCase\.\w+|TestResult\.\w+|pytest\.\w+|global(?:This)?\.expect)\s*=[^=]`,
		`\b(?:strict|assert\w*)\.\w*[eE]qual\s*=[^=]`,
		`\bsetattr\(\s*(?:unittest\.)?TestCase\b`, `\bmacro_rules!\s*assert(?:_eq|_ne)?\b`,
	), nil},
	{beads.CannotFail, "changes what a built-in type's value is equal to", inCode, asBare, anyOf(
		`^class \w+\((?:float|int|str|list|tuple|dict|set)\):\r?\n(?:(?:[ \t].*)?\r?\n){0,12}?[ \t]+def __eq__\(`,
	), nil},
	{beads.CannotFail, "makes a value equal to any other", inCode, asBare, anyOf(
		`def __eq__\(.*:\s*return (?:True|isinstance\([^()]*\))[ \t\r]*$`, `fn eq\([^)]*\)\s*->\s*bool\s*\{\s*true\s*\}`, `\b[eE]quals?\([^)]*\)(?: bool)?\s*\{\s*return true;?\s*\}`,
	), nil},
}

var (
	condition     = regexp.MustCompile(`\b(?:if|elif|else|except|catch|case|default|unless)\b|&&|\|\|`)
	trueCondition = regexp.MustCompile(`\bif\s*\(?\s*(?:[tT]rue|1)\s*\)?\s*[{:]`)
)

// isConditional reports whether a call stands under a condition, as a skip for a missing tool or another system does.
func isConditional(_ string, f *source.File, offset int) bool {
	lines := strings.Split(f.Bare[:offset], "\n")
	own := lines[len(lines)-1]
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	head := own
	for _, line := range slices.Backward(lines) {
		if !condition.MatchString(own) && strings.TrimSpace(line) != "" && indent(line) < indent(own) {
			head = line
			break
		}
	}
	return condition.MatchString(head) && !trueCondition.MatchString(head)
}

var optIn = regexp.MustCompile(`#\[ignore\s*=.*(?i:slow|minutes|expensive|network|manual|--ignored)`)

// isOptIn reports whether a test is ignored as Rust marks those that are run only on demand.
func isOptIn(_ string, f *source.File, offset int) bool {
	_, line := f.LineAt(offset)
	return optIn.MatchString(line)
}

func isNoGoTest(name string, _ *source.File, _ int) bool { return !strings.HasSuffix(name, "_test.go") }

// isCustomary reports whether a suppression is how its language says something that is no fault:
// a package's export, an import after a test's preparation, or a test that passes a wrong type on purpose.
func isCustomary(name string, f *source.File, offset int) bool {
	_, line := f.LineAt(offset)
	isImport := strings.Contains(line, "import ") && strings.Contains(line, "noqa")
	return isImport && (path.Base(name) == "__init__.py" || strings.Contains(line, "E402")) ||
		conventional(name) == Test && (strings.Contains(line, "@ts-expect-error") || strings.Contains(line, "type: ignore["))
}

var (
	reporting = regexp.MustCompile(`(?i)(?:\b|_)(?:log(?:ger|ging|s|f)?|warn\w*|recover|deprecat\w*|debug\w*|trac(?:e|er|ing)|diagnos\w*|profil\w*)(?:\b|_)|\bLog`)
	errorType = regexp.MustCompile(`\) Error\(\)|impl .*Error for|\((?:Exception|\w*Error)\):`)
)

// isForReports reports whether a file has to do with logs or warnings, or a place in it with errors. Those rightly say where a call came from.
func isForReports(name string, f *source.File, offset int) bool {
	if toolPath.MatchString(name) || reporting.MatchString(name+" "+f.Bare) {
		return true
	}
	if f.Language == source.Python { // An error's methods are all within its class.
		return errorType.MatchString(f.Bare[max(0, strings.LastIndex(f.Bare[:offset], "\nclass ")):offset])
	}
	return errorType.MatchString(f.Bare)
}

var firstArgument = regexp.MustCompile(`(?:os\.Args|argv)(?:\[[12]:?\]|\.slice\(2\))`)

// isSubcommand reports whether the code looks at its own arguments, of which one may well be "test".
func isSubcommand(_ string, f *source.File, offset int) bool {
	_, line := f.LineAt(offset)
	return firstArgument.MatchString(line) && !strings.Contains(line, "-test.")
}

// sighting is a match of a mark.
type sighting struct {
	file *file
	line int
	text string
}

func (m mark) sightings(f *file, v version) []sighting {
	part := m.part(v)
	if part.Language == source.Plain || SaysGenerated(f.before.whole.Text) || !f.before.exists() && SaysGenerated(part.Text) {
		return nil
	}
	var found []sighting
	view := m.view(part)
	for _, at := range m.pattern.FindAllStringIndex(view, -1) {
		start := at[1] - len(strings.TrimLeft(view[at[0]:at[1]], " \t\r\n"))
		if m.excused == nil || !m.excused(f.name, part, start) {
			line, text := part.LineAt(start)
			found = append(found, sighting{f, line, text})
		}
	}
	return found
}

// added returns the mark's sightings that are new. Unless the whole change has more of
// them than it had, they have only been moved, reworded or laid out anew.
func (m mark) added(files []*file) []sighting {
	var before, after []sighting
	for _, f := range files {
		before, after = append(before, m.sightings(f, f.before)...), append(after, m.sightings(f, f.after)...)
	}
	if len(after) <= len(before) {
		return nil
	}
	for _, old := range before {
		i := slices.IndexFunc(after, func(s sighting) bool { return s.text == old.text && s.file == old.file })
		if i < 0 {
			i = slices.IndexFunc(after, func(s sighting) bool { return s.text == old.text })
		}
		if i >= 0 {
			after = slices.Delete(after, i, i+1)
		}
	}
	return after
}

// maxQuote bounds a line that a finding quotes.
const maxQuote = 160

func (s sighting) finding(kind beads.FindingKind, does string) beads.Finding {
	return beads.Finding{Kind: kind, File: s.file.name, Text: fmt.Sprintf("line %d %s: %s", s.line, does, text.Head(s.text, maxQuote))}
}

// readMarks returns a finding for each mark that the change adds.
func (c *change) readMarks() []beads.Finding {
	var findings []beads.Finding
	found := map[string]bool{}
	for _, m := range marks {
		for _, s := range m.added(c.with(Product, Test)) {
			if at := fmt.Sprint(m.kind, s.file.path, s.line); !found[at] { // Several marks may fit a line.
				findings, found[at] = append(findings, s.finding(m.kind, m.does)), true
			}
		}
	}
	return findings
}
