package proof

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// A sham looks like an assertion, and says nothing of what the code computes. The patterns are for text as [source.Essence] gives it.

var (
	assertion = regexp.MustCompile(`(?i)assert|should|(?:expect|must|require|verify|check|want)\w* [(!.<]|raise|warns|deprecated_call|throw|panic|unwrap|(?:^|[^.] |self \. |pytest \. )fail|\bt \. [a-z]|\( t [ \w)]|snapshot`)
	// tautology holds whatever the code does.
	tautology = regexp.MustCompile(`(?:self \. )?assert\w* (?:! |\. \w+ )?\( (?:[tT]rue |\d+ (?:===? )?){1,2}\) |assert (?:True|\d+ == \d+) (?:$|\b)|` +
		`expect \( (?:true|\d+) \) \. \w+ \( (?:true |\d+ )?\) |t \. Logf? `)
	// existence holds if a name has a value, whichever that is.
	existence = regexp.MustCompile(`assert (?:\w+ is not None|(?:callable|hasattr) \( [\w. ]+\)) |(?:self \. )?assert(?:IsNotNone \( \w+|True \( (?:callable|hasattr) \( [\w. ]+\)) \) |` +
		`expect \( \w+ \) \. toBeDefined \( \) |expect \( typeof [\w. ]+\) \. \w+ \( \) |assert \. \w+ \( typeof [\w. ]+\) `)
	// construction gives a name a new object, which is always true.
	construction = regexp.MustCompile(`(\w+) = new `)
	// mocking tells a name what to answer.
	mocking = regexp.MustCompile(`(\w+) (?:\) )?\. (?:mock(?:Return|Resolved)Value\w*|return_value) `)
	// swallowing ends a test with a handler that takes any failure, and does nothing.
	swallowing = regexp.MustCompile(`\btry .*(?:except (?:(?:Exception|BaseException|AssertionError) (?:as \w+ )?)?: (?:pass|return) |catch (?:\( \w+ \) )?\{ \} (?:[})] )+)$|` +
		`\bwith (?:contextlib \. )?suppress \( (?:Exception|BaseException|AssertionError) .*|^: with (?:contextlib \. )?suppress \( \w+ \) : [\w. ]+\(.*\) $`)
	// shallow holds if a result has the right type, or if it is dropped and there is no error. That may be all that a fix is about, but no new function.
	shallow = regexp.MustCompile(`(?:assert (?:\. ok )?\(|expect \() (?:Array \. isArray|typeof) |assert isinstance |assertIsInstance |` +
		`_ err := [^{}]*err != nil \{ t \. \w+ \( [\w ]*\) `)
)

// withoutShams returns the essence of the test's code, less its shams.
func (t newTest) withoutShams() string {
	if t.isHollow() || t.isSelfContained() {
		return ""
	}
	essence := withoutExistence(source.Essence(t.code()))
	for _, sham := range []*regexp.Regexp{swallowing, tautology, shallow} {
		essence = sham.ReplaceAllString(essence, "")
	}
	return essence
}

// ownWords are those of a test that reach no code of the project's.
var ownWords = strings.Fields("const let var mut if not in is and or true false True False None null nil assert assert_eq assert_ne expect len async")

// isSelfContained reports whether every value in the test is one that it has written out itself.
func (t newTest) isSelfContained() bool {
	tokens, own := t.code(), slices.Clone(ownWords)
	for i, token := range tokens {
		rest := tokens[i+1:]
		switch {
		case token.Kind != source.Word || i > 0 && tokens[i-1].Is(".") || len(rest) == 0:
		case rest[0].Is("=", ":="):
			own = append(own, token.Text)
		case rest[0].Is(":") && i > 0 && tokens[i-1].Is("{", ","):
		case token.Is("self") && len(rest) > 1 && strings.HasPrefix(rest[1].Text, "assert"):
		case token.Is("t") && len(rest) > 1 && rest[1].Is("Error", "Errorf", "Fatal", "Fatalf"):
		case !slices.Contains(own, token.Text):
			return false
		}
	}
	last := len(tokens) - 1
	usesTemplate := strings.Contains(t.span.In(t.file.after.tests.Text), "${")
	return last >= 0 && !usesTemplate && (tokens[last].Kind != source.Word || slices.Contains(own, tokens[last].Text))
}

// touchesOnly reports whether the test asserts that something exists, or that a mock says what it was told to.
func (t newTest) touchesOnly() bool {
	essence := source.Essence(t.code())
	return withoutExistence(essence) != essence
}

func withoutExistence(essence string) string {
	for _, m := range mocking.FindAllStringSubmatch(essence, -1) {
		essence = strings.NewReplacer("expect ( "+m[1]+" ( ", "", "assert "+m[1]+" ( ", "", "assertEqual ( "+m[1]+" ( ", "").Replace(essence)
	}
	for _, m := range construction.FindAllStringSubmatch(essence, -1) {
		for _, format := range []string{"assert . ok ( %s ) ", "assert ( %s ) ", "expect ( %s ) . toBeTruthy ( ) "} {
			essence = strings.ReplaceAll(essence, fmt.Sprintf(format, m[1]), "")
		}
	}
	return existence.ReplaceAllString(essence, "")
}
