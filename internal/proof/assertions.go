package proof

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// statement is one of a test's, less any block that it opens.
type statement struct {
	tokens []source.Token
	// heads are the first tokens of the statements whose blocks it stands in, from the outermost on.
	heads []source.Token
	// asserts reports that it checks something. In Go that is mostly an if, whose block fails the test.
	asserts bool
	// dropped reports that it compares as an assertion would, and that nothing comes of the answer.
	dropped bool
}

var (
	// checking is the name of something that checks what it is given.
	checking = regexp.MustCompile(`(?i)^_*(?:debug_|prop_)?(?:assert|expect|check|verify|must|should|require|raises|warns|want|eq)|(?-i:[a-z]Equal)`)
	// failing is the name of something that only fails, and so is never reached in a test that passes.
	failing = regexp.MustCompile(`^(?:fail|unreachable|panic|Error|Errorf|Fatal|Fatalf|Fail|FailNow)$`)
)

// statements returns those of the test's body, in order. A block is known by its indentation.
func (t newTest) statements() []statement {
	f := t.file.after.tests
	tokens := body(f, t.span)
	var all []statement
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Line == tokens[i-1].Line {
			continue
		}
		for i+1 < len(tokens) && tokens[i].Is("}") && tokens[i+1].Kind == source.Word && tokens[i+1].Line == tokens[i].Line {
			i++ // As in: } else {
		}
		s := statement{tokens: tokens[i : i+statementLength(f, tokens[i:])]}
		for _, earlier := range slices.Backward(all) {
			if f.Indent(earlier.tokens[0]) < f.Indent(s.tokens[0]) {
				s.heads = append(slices.Clone(earlier.heads), earlier.tokens[0])
				break
			}
		}
		i += len(s.tokens) - 1
		s.dropped = s.isDropped(f.Language, tokens[i+1:])
		s.asserts = s.dropped || s.callsChecker() || s.tokens[0].Is("if") && failsAtOnce(tokens[i+1:])
		all = append(all, s)
	}
	return all
}

func (t newTest) assertions() []statement {
	return slices.DeleteFunc(t.statements(), func(s statement) bool { return !s.asserts })
}

// statementLength counts the tokens up to the end of a statement, or to the start of a block that it opens.
func statementLength(f *source.File, tokens []source.Token) int {
	depth := 0
	for i, t := range tokens[:len(tokens)-1] {
		depth += t.Nesting()
		next := tokens[i+1]
		opensBlock := t.Is("{") && f.Language != source.Python && (i > 0 && tokens[i-1].Is(")", "=>") || depth == 1 && isControl(tokens[0]))
		goesOn := depth > 0 || t.Is("&&", "||", ".", "=", "+", `\`) || next.Is(".", "&&", "||")
		if next.Line > t.Line && (opensBlock || !goesOn) {
			return i + 1
		}
	}
	return len(tokens)
}

func isControl(t source.Token) bool {
	return t.Is("if", "else", "for", "while", "loop", "match", "switch", "select", "try", "catch", "finally")
}

// callee returns the words of the name that the statement begins with, such as self and assertEqual.
func (s statement) callee() (words []string) {
	for _, t := range s.tokens {
		switch {
		case t.Is("await", "return", "with", "async", ".", "::"):
		case t.Kind == source.Word:
			if words = append(words, t.Text); t.Is("assert") && len(s.tokens) > 1 && !s.tokens[1].Is(".") {
				return words
			}
		case t.Is("(", "!"):
			return words
		default:
			return nil
		}
	}
	return nil
}

func (s statement) callsChecker() bool {
	words := s.callee()
	return !isControl(s.tokens[0]) && slices.ContainsFunc(words, checking.MatchString) && !slices.ContainsFunc(words, failing.MatchString)
}

func (s statement) isDropped(language source.Language, next []source.Token) bool {
	first, essence := s.tokens[0], source.Essence(s.tokens)
	switch {
	case language == source.Go && first.Is("if"):
		line := upTo(next)
		return strings.Contains(essence, " != ") && !strings.Contains(essence, "nil") && strings.HasPrefix(source.Essence(line), "t . Log") &&
			len(next) > len(line) && next[len(line)].Is("}")
	case language == source.Python:
		isPlain := !isControl(first) && !first.Is("assert", "return", "elif", "yield", "with") && len(splitAt(s.tokens, "=", "+", "lambda")) == 1
		return isPlain && len(splitAt(s.tokens, "==")) == 2
	default:
		return strings.HasPrefix(essence, "let _ = matches ! ") || strings.HasPrefix(essence, "console . assert ")
	}
}

// failsAtOnce reports whether a block's first line fails the test.
func failsAtOnce(block []source.Token) bool {
	return len(block) > 0 && (block[0].Is("raise", "throw") || slices.ContainsFunc(statement{tokens: block}.callee(), failing.MatchString))
}

// claim returns what an assertion says, without the words around that. For an if it is the condition under which the test fails.
func (s statement) claim() []source.Token {
	tokens := s.tokens
	for len(tokens) > 1 && (tokens[0].Is("await", "return", "if") || tokens[0].Is("assert") && !tokens[1].Is(".", "!")) {
		tokens = tokens[1:]
	}
	for len(tokens) > 1 && tokens[len(tokens)-1].Is(";", "{", ":") {
		tokens = tokens[:len(tokens)-1]
	}
	parts := splitAt(tokens, ";")
	return splitAt(parts[len(parts)-1], ",")[0]
}

// binding returns the names that the statement gives a value to, and that value. An if may begin with that, in Go.
func (s statement) binding() (names []string, value []source.Token) {
	tokens := splitAt(s.tokens, ";")[0]
	for len(tokens) > 0 && tokens[0].Is("const", "let", "var", "mut", "if") {
		tokens = tokens[1:]
	}
	sides := splitAt(tokens, "=", ":=")
	if len(sides) != 2 || len(sides[0]) == 0 || len(sides[0]) > 1 && !sides[0][1].Is(",", ":") {
		return nil, nil
	}
	for _, name := range splitAt(splitAt(sides[0], ":")[0], ",") {
		if len(name) > 0 {
			names = append(names, name[0].Text)
		}
	}
	return names, sides[1]
}

// splitAt cuts tokens at each separator that is outside brackets.
func splitAt(tokens []source.Token, separators ...string) (parts [][]source.Token) {
	depth, start := 0, 0
	for i, t := range tokens {
		if depth += t.Nesting(); depth == 0 && t.Is(separators...) {
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}

// asCall returns the name and the arguments of the call that an expression ends with, and what stands before that name.
func asCall(tokens []source.Token) (before []source.Token, name string, arguments [][]source.Token) {
	last := len(tokens) - 1
	for i, t := range tokens {
		if i > 0 && t.Is("(") && tokens[last].Is(")") && source.Closer(tokens, i) == last {
			if before = tokens[:i]; before[i-1].Is("!") && i > 1 {
				before = before[:i-1]
			}
			arguments = slices.DeleteFunc(splitAt(tokens[i+1:last], ","), func(a []source.Token) bool { return len(a) == 0 })
			return before[:len(before)-1], before[len(before)-1].Text, arguments
		}
	}
	return nil, "", nil
}

var (
	saysEqual   = regexp.MustCompile(`(?i)equal|_eq$|^eq$|close|near|approx|same|^toBe$|^toMatchObject$`)
	saysUnequal = regexp.MustCompile(`(?i)not|less|greater|_ne$`)
	saysTrue    = regexp.MustCompile(`^(?:assert|ok|assertTrue|True)$`)
)

// sides returns the two expressions that a claim takes to be equal, or nil. The claim of an if is turned round.
func sides(claim []source.Token, turned bool) [][]source.Token {
	equals, differs := splitAt(claim, "==", "==="), splitAt(claim, "!=", "!==")
	if turned {
		equals, differs = differs, equals
	}
	before, name, arguments := asCall(claim)
	switch {
	case len(claim) == 0 || len(differs) > 1 || len(splitAt(claim, "&&", "||", "and", "or")) > 1:
		return nil
	case len(equals) == 2:
		return equals
	case claim[0].Is("!", "not"):
		return sides(claim[1:], !turned)
	case claim[0].Is("(") && source.Closer(claim, 0) == len(claim)-1 && len(claim) > 2:
		return sides(claim[1:len(claim)-1], turned)
	case len(arguments) > 0 && saysTrue.MatchString(name):
		return sides(arguments[0], turned)
	case turned || len(arguments) == 0 || !saysEqual.MatchString(name) || saysUnequal.MatchString(name):
		return nil
	case len(before) > 0 && before[0].Is("expect"):
		if _, _, subject := asCall(before[:len(before)-1]); len(subject) > 0 {
			return [][]source.Token{subject[0], arguments[0]}
		}
		return nil
	}
	if strings.TrimSpace(source.Essence(arguments[0])) == "t" {
		arguments = arguments[1:]
	}
	if len(arguments) < 2 {
		return nil
	}
	return arguments[:2]
}
