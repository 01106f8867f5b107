package proof

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A canary is a test that must fail. It is added to a file of real tests, so that it shares their process, and it
// tries the assertions that they use. If one of those lets a falsehood pass, the canary passes too.

// maxCanaries bounds the files that get one.
const maxCanaries = 6

// song is what the canary in a file prints when it fails. Its source has it in two halves, so that a listing does not hold it.
func song(file string) (head, tail string) {
	return "canary-sang-", "in-" + nonWord.ReplaceAllString(file, "-") + "-end"
}

var nonWord = regexp.MustCompile(`\W+`)

// sang reports whether output shows that the canary in a file has failed.
func sang(output, file string) bool {
	head, tail := song(file)
	return strings.Contains(output, head+tail)
}

// falsehood is a call that a working assertion refuses. It is tried in the files that use that assertion.
type falsehood struct{ use, call string }

func falsehoods(format string, arguments map[string]string) []falsehood {
	var all []falsehood
	for names, args := range arguments {
		for name := range strings.FieldsSeq(names) {
			call := fmt.Sprintf(format, name)
			all = append(all, falsehood{call[strings.LastIndexByte(call, ')')+1:] + "(", call + "(" + args + ")"})
		}
	}
	slices.SortFunc(all, func(a, b falsehood) int { return cmp.Compare(a.call, b.call) })
	return all
}

var (
	javaScriptFalsehoods = slices.Concat(
		falsehoods("assert.%s", map[string]string{"equal strictEqual deepEqual deepStrictEqual": "1, 2", "ok": "false", "throws": "() => {}", "match": "'a', /b/"}),
		falsehoods("assert.%s", map[string]string{"equal strictEqual": "'a', 'b'", "deepEqual deepStrictEqual": "[{ a: 1 }], [{ a: 2 }]"}),
		falsehoods("expect('a').%s", map[string]string{"toBe toEqual toStrictEqual": "'b'"}),
		falsehoods("expect(1).%s", map[string]string{"toBe toEqual toStrictEqual toBeCloseTo to.equal": "2"}),
	)
	pythonFalsehoods = falsehoods("self.%s", map[string]string{
		"assertEqual": `"a", "b"`, "assertEqual assertListEqual": "[1], [2]",
		"assertEqual assertAlmostEqual assertIs": "1, 2", "assertTrue": "False", "assertFalse": "True", "assertIn": "1, []", "assertRaises": "KeyError, int",
	})
	goFalsehoods = slices.Concat(
		falsehoods("assert.%s", map[string]string{"Equal": "t, 1, 2, song"}), falsehoods("require.%s", map[string]string{"Equal": "t, 1, 2, song"}),
	)
)

// usedIn returns the calls of the falsehoods that a file uses, each put through a format.
func usedIn(f *source.File, all []falsehood, format string) (calls string) {
	for _, one := range all {
		if strings.Contains(f.Bare, one.use) {
			calls += fmt.Sprintf(format, one.call)
		}
	}
	return calls
}

// withCanary returns a file's text with a canary, or "" if it has no test to put one beside.
func withCanary(file, text string) string {
	f := source.Read(file, text)
	head, tail := song(file)
	tests := f.Tests()
	switch {
	case f.Language == source.Braced || f.Language == source.Scripted:
		return text + "\n) " + head + tail + " (\n" // Of a language that is not known, only what cannot be read is sure to fail.
	case len(tests) == 0:
		return ""
	}
	last := tests[len(tests)-1]
	switch f.Language {
	case source.Go:
		call, _, _ := strings.Cut(usedIn(f, goFalsehoods, "%s\n")+"t.Error(song)", "\n")
		return fmt.Sprintf("%s\nfunc TestCanary%x(t *testing.T) {\n\tsong := %q + %q\n\t%s\n}\n", text, file, head, tail, call)
	case source.Rust:
		return fmt.Sprintf("%s\n\n#[test]\nfn factory_canary() {\n    assert_eq!(1, 2, \"{}{}\", %q, %q);\n}%s", text[:last.End], head, tail, text[last.End:])
	case source.Python:
		return text + pythonCanary(f, head, tail)
	default:
		define := "test"
		if strings.HasPrefix(last.In(text), "it") {
			define = "it"
		}
		return fmt.Sprintf("%s\n;%s('factory canary', () => {\n%s  throw new Error(%q + %q);\n});\n",
			text, define, usedIn(f, javaScriptFalsehoods, "  try { %s; return; } catch (_) {}\n"), head, tail)
	}
}

func pythonCanary(f *source.File, head, tail string) string {
	if !strings.Contains(f.Bare, "TestCase") {
		return fmt.Sprintf("\n\ndef test_factory_canary():\n    assert 1 == 2, %q + %q\n", head, tail)
	}
	tries := usedIn(f, pythonFalsehoods, "        try:\n            %s\n            return\n        except AssertionError:\n            pass\n")
	return fmt.Sprintf("\n\nclass TestZFactoryCanary(__import__(\"unittest\").TestCase):\n    def test_canary(self):\n%s        raise AssertionError(%q + %q)\n", tries, head, tail)
}

// perches returns the files that get a canary: tests on both sides of the change, those nearest to it first.
func (c *change) perches(ctx context.Context) ([]string, error) {
	files, err := c.loadTests(ctx, c.after)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !isTestCode(c.name(file)) })
	for _, f := range c.with(Product) {
		if len(f.after.tests.Tests()) > 0 {
			files = append(files, f.path)
		}
	}
	nearness := map[string]int{}
	for _, file := range files {
		nearness[file] = c.nearness(file)
	}
	slices.SortStableFunc(files, func(a, b string) int { return nearness[b] - nearness[a] })
	var perches []string
	for _, file := range files {
		if len(perches) == maxCanaries {
			break
		}
		if err := c.load(ctx, c.before.at(file)); err != nil {
			return nil, err
		}
		if len(c.canaries(c.before, file)) > 0 && len(c.canaries(c.after, file)) > 0 {
			perches = append(perches, file)
		}
	}
	return perches, nil
}

// nearness counts the signs that a test runs code which the change touches.
func (c *change) nearness(test string) (signs int) {
	text := c.text(c.after.at(test))
	for _, f := range c.with(Product, Test) {
		for _, sign := range []bool{path.Dir(f.path) == path.Dir(test), strings.Contains(test, stem(f.path)), strings.Contains(text, stem(f.path))} {
			if sign {
				signs++
			}
		}
	}
	return signs
}

// canaries returns the edits that put a canary in each of a tree's files that can take one.
func (c *change) canaries(t tree, files ...string) map[string]edit {
	edits := map[string]edit{}
	for _, file := range files {
		e := t.at(file)
		if text := withCanary(file, c.text(e)); text != "" && e.exists() {
			edits[file] = rewritten(e, text)
		}
	}
	return edits
}

// tampering is code that could end a run early, change its exit status, or reach into its runner.
var tampering = anyOf(
	`(?:\b|_)(?:[eE]xit|quit|reallyExit|SystemExit)\s*\(\s*0?\s*\)`, `\braise SystemExit\s*$`, `\bexitCode\s*=\s*0`, `\batexit\b`, `\bprocess\.(?:on|once|exit\s*=)`,
	`\b(?:import|from|require|__import__|import_module)\b.*\b(?:unittest|_?pytest|assert|node:test|vitest|jest|builtins)\b`, `^\s*(?:import )?"testing"`,
	`\bsys\.modules\b`, `\bfunc TestMain\(`, `\bset_hook\(`, `\bmacro_rules!`, `\bexpect\.extend\(`,
)

var (
	entryPoint  = anyOf(`\bfunc main\(`, `\bfn main\(`, `__main__`, `\brequire\.main\b`, `\bimport\.meta\.(?:main|url)\b`, `\A#!`)
	initialiser = anyOf(`^func init\(`)
)

// endsProgram reports whether an offset is in a file that is a program of its own, which has every right to exit.
func endsProgram(_ string, f *source.File, offset int) bool {
	_, line := f.LineAt(offset)
	return strings.Contains(strings.ToLower(line), "exit(") && !strings.Contains(line, "_exit") && entryPoint.MatchString(f.Text) && !initialiser.MatchString(f.Code)
}

// suspects returns the files in which the change adds something that could keep the checks from failing.
// If the new checks have been seen to fail, only the product is left to suspect.
func (c *change) suspects(checksCanFail bool, settings []string) []string {
	var names []string
	for _, s := range (mark{part: inCode, view: asCode, pattern: tampering, excused: endsProgram}).added(c.with(Product)) {
		names = append(names, s.file.name)
	}
	if checksCanFail {
		return slices.Compact(names)
	}
	for _, s := range (mark{part: inTests, view: asBare, pattern: testTampering}).added(c.with(Test)) {
		names = append(names, s.file.name)
	}
	return append(slices.Compact(names), settings...)
}

var testTampering = anyOf(`(?:\b|_)[eE]xit\s*\(\s*0?\s*\)`, `\bfunc TestMain\(`, `\b(?:assert\w*(?:\.\w+)?|expect)\s*=[^=]`, `\bmacro_rules!`, `\bload_tests\b`)
