package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A word that a feature is about is spoken of: in the code, in the documents, or in the name of a test. A word that
// is only an example, such as a customer's name, stands nowhere but in the tests' data. Code has no call to look for it.

var (
	// dataWord has at least three letters or digits, or is a code such as C3. A shorter word is mostly a unit or a keyword.
	dataWord = regexp.MustCompile(`\b\pL\d+\b|\pL{3,}|\d{3,}`)
	// escape is a part of a pattern or of a template that stands for no text of its own.
	escape = regexp.MustCompile(`\\\w|\[[^\]]*\]|\$?\{[^}]*\}|\(\?P?<\w+>`)
	// searching is the name of a function that looks for its argument in a text or a collection.
	searching = regexp.MustCompile(`(?i)^(?:has|(?:new)?replac|(?:cut|trim|strip|remove)_?(?:pre|suf|start|end)|[lr]?(?:split|find|partition)$|(?:last)?index(?:of)?$|contains_key)`)
	// patternLiteral is a regular expression in JavaScript, which is no token.
	patternLiteral = regexp.MustCompile(`[(=!&|] ?/((?:\\.|[^/\\\n*])(?:\\.|[^/\\\n])*)/`)
)

// term is a text that code looks for, at an offset.
type term struct {
	text string
	at   int
}

// terms returns those of a file.
func terms(f *source.File) (found []term) {
	for i, t := range f.Tokens {
		if t.Kind != source.String {
			continue
		}
		e := example{i, i}
		after := e.around(f.Tokens, 1)
		isPattern := after.Is("=>") || after.Is(")") && e.around(f.Tokens, 2).Is("=>")
		if e.isSearched(f.Tokens) || isPattern || e.isKey(f.Tokens) || e.isLookedFor(f) {
			found = append(found, term{t.Text, t.Start})
		}
	}
	if f.Language == source.JavaScript {
		for _, m := range patternLiteral.FindAllStringSubmatchIndex(f.Code, -1) {
			if f.Bare[m[2]-1] == '/' {
				found = append(found, term{f.Code[m[2]:m[3]], m[2]})
			}
		}
	}
	return found
}

func wordsOf(text string) []string {
	return dataWord.FindAllString(strings.ToLower(escape.ReplaceAllString(text, " ")), -1)
}

// readTestWords returns a finding if a change without tests of its own has the code look for
// a word or two of the tests' data. With more, or with any that no test has, it is a vocabulary.
func (c *change) readTestWords(ctx context.Context) ([]beads.Finding, error) {
	if c.changesTests() {
		return nil, nil
	}
	var added []sighting
	var words [][]string
	for _, f := range c.with(Product) {
		for _, t := range terms(f.after.code) {
			isKnown := slices.ContainsFunc(c.files, func(other *file) bool { return strings.Contains(other.before.code.Code, t.text) })
			own := wordsOf(t.text)
			if isKnown || len(own) == 0 || toolPath.MatchString(f.name) || slices.ContainsFunc(words, func(w []string) bool { return slices.Equal(w, own) }) {
				continue
			}
			line, text := f.after.code.LineAt(t.at)
			added, words = append(added, sighting{f, line, text}), append(words, own)
			if len(added) == minVocabulary {
				return nil, nil
			}
		}
	}
	var findings []beads.Finding
	for i, s := range added {
		test, err := c.testOfExample(ctx, words[i])
		if err != nil || test == "" {
			return nil, err
		}
		findings = append(findings, s.finding(beads.HardCoded, "looks for a word that only the data of "+c.name(test)+" had"))
	}
	return findings, nil
}

// testOfExample returns a test whose data has all the words, if one of them was never spoken of, and else "".
func (c *change) testOfExample(ctx context.Context, words []string) (string, error) {
	for _, word := range words[:min(len(words), minVocabulary)] {
		files, err := c.grep(ctx, c.before, "-iF", "-e", word)
		if err != nil {
			return "", err
		}
		if len(files) > maxLookups {
			continue
		}
		test, isSpokenOf := "", false
		for _, file := range files {
			if err := c.load(ctx, c.before.at(file)); err != nil {
				return "", err
			}
			data, speech := c.dataAndSpeech(file)
			isSpokenOf = isSpokenOf || slices.Contains(speech, word)
			if !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(data, w) }) {
				test = file
			}
		}
		if test != "" && !isSpokenOf {
			return test, nil
		}
	}
	return "", nil
}

var wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|_`)

// dataAndSpeech returns the words of an old file: those in the strings of its tests, and all others.
func (c *change) dataAndSpeech(file string) (data, speech []string) {
	text := c.text(c.before.at(file))
	role := c.roleOf(file)
	if role == Runner { // It may hold fixtures, as conftest.py does.
		role = Test
	}
	tests := c.read(file, role, c.before.at(file)).tests
	if c.roleOf(file) == Test && tests.Language == source.Plain {
		return dataWord.FindAllString(strings.ToLower(text), -1), nil
	}
	var quoted []source.Span
	for i, t := range tests.Tokens {
		isTitle := i > 1 && (tests.Tokens[i-2].Is("it", "test", "describe", "suite", "Run") || tests.Language == source.Go && tests.Tokens[i-2].Is("name"))
		if t.Kind == source.String && !isTitle {
			quoted = append(quoted, source.Span{Start: t.Start, End: t.End})
			data = append(data, dataWord.FindAllString(strings.ToLower(t.Text), -1)...)
		}
	}
	rest := wordBreak.ReplaceAllString(source.Replace(text, quoted, func(int) string { return " " }), "$1 $2")
	return data, dataWord.FindAllString(strings.ToLower(rest), -1)
}
