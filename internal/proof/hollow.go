package proof

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// worth is how much an assertion says of what the code computes.
type worth int

const (
	// hollow holds whatever the code gives.
	hollow worth = iota
	// loose holds if the code gives anything at all, or anything of the right type.
	loose
	firm
)

// The patterns are for a claim as [source.Essence] gives it. Those for failures are for the condition of an if.
var (
	size = `(?:len \( .+ \)|.+ \. (?:length|size|len \( \)|count \( \)))`

	hollowClaim = anyOf(
		`^(?:[\w. ]+(?:! )?\( )?(?:`+size+` >= 0|.+ (?:or|\|\|) (?:[tT]rue|`+size+` >= 0))(?: "[^"]*")?(?: \))? $`,
		`\btypeof .*"boolean" (?:\) )?$`, `(?:isinstance|assertIsInstance) \( .+ bool \) $`, `(?: in|assertIn .*) [(\[] (?:True False|False True) [)\]] `,
		// A function, a generator and a mock's answer are all true.
		`^(?:(?:assert \. ok|self \. assertTrue) \( |\( )?(?:(?:async )?\( \) =>|lambda :) `, `^(?:self \. assertTrue )?\( [^\[]+ for \w+ in [\w. ]+\) $`,
		`^[\w. ]+ \. (?:(?:was|is|not|never)_)?called(?:_\w+)? \( `, `\. toMatchObject \( \{ \} \) $`,
		`matches ! \( [^|]+ (?:(?:Ok|Err|Some) \( _ \)|None) \| (?:(?:Ok|Err|Some) \( _ \)|None) \)`,
		`^self \. assertGreaterEqual \( `+size+` 0 \) $`, `^expect \( `+size+` \) \. toBeGreaterThanOrEqual \( 0 \) $`,
	)
	hollowFailure = anyOf(`^(?:` + size + ` < 0|false(?: && .+)?|.+ && false) $`)

	looseClaim = anyOf(
		`^(?:[\w. ]+(?:! )?\( )?(?:(?:isinstance|callable|hasattr|Array \. isArray) \( |typeof )`, `^self \. assertIs(?:Instance|NotNone) `, ` is not None $`,
		`\. (?:toBeDefined|toBeInstanceOf|toBeTypeOf|not \. toBe(?:Null|Undefined|NaN)|not \. toThrow\w*|doesNotThrow) \( `, `expect \. any(?:thing)? \( \w* ?\) \) $`,
		`^(?:[\w. ]+(?:! )?\( )?(?:`+size+` (?:> 0|>= 1)|.+ (?:!==?) (?:null|undefined|""))(?: \))? $`, `^assert ! \( (?:! .+ \. is_empty|.+ \. is_(?:ok|some|finite)) \( \) \) $`,
		`^expect \( `+size+` \) \. toBeGreaterThan \( 0 \) $`,
	)
	looseFailure = anyOf(`^(?:err != nil|\w+ == (?:""|nil)|len \( .+ \) == 0)(?: \|\| (?:\w+ == (?:""|nil)|len \( .+ \) == 0))? $`)

	// opposites are pairs of operators of which one holds.
	opposites = strings.NewReplacer(" >= ", " < ", " <= ", " > ", " != ", " == ", " !== ", " === ", " is not ", " is ", " not in ", " in ",
		"is_err", "is_ok", "is_none", "is_some", "^ not ", "^ ", "^ ! ", "^ ")
	// replacing has a name stand for a mock. The name is the last word of one of its groups.
	replacing = regexp.MustCompile(`\bpatch \( "([\w.]+)"|\b(?:patch \. object|setattr|spyOn|mock \. method) \( [\w. ]+"(\w+)"|(\w+) = (?:\w+ \. )*(?:(?:Magic)?Mock|(?:mock|vi|jest) \. fn) \( `)
)

// worths returns that of each of the test's assertions.
func (t newTest) worths() []worth {
	var all []worth
	statements := t.statements()
	for i, s := range statements {
		if s.asserts {
			all = append(all, t.worthOf(s, statements[:i]))
		}
	}
	return all
}

func (t newTest) worthOf(s statement, earlier []statement) worth {
	if s.dropped || isEitherWay(s.claim()) || isMisused(s, t.file.after.tests.Language) {
		return hollow
	}
	// A claim with alternatives says as little as the weakest of them, and a failure with alternatives as much as the strongest.
	turned := s.tokens[0].Is("if")
	var parts []worth
	for _, part := range splitAt(s.claim(), "||", "or") {
		parts = append(parts, worthOfClaim(part, turned, append(slices.Clone(earlier), s)))
	}
	switch whole := worthOfClaim(s.claim(), turned, append(slices.Clone(earlier), s)); {
	case turned:
		return min(whole, slices.Max(parts))
	case slices.Max(parts) == firm && slices.Min(parts) < firm: // It only pretends to the firm one.
		return hollow
	default:
		return whole
	}
}

// worthOfClaim judges a claim, or a part of one. The last statement has it.
func worthOfClaim(claim []source.Token, turned bool, statements []statement) worth {
	essence, isHollow, isLoose := source.Essence(claim), hollowClaim, looseClaim
	if turned {
		isHollow, isLoose = hollowFailure, looseFailure
	}
	both := sides(claim, turned)
	switch {
	case isHollow.MatchString(essence), both != nil && isSame(both, statements):
		return hollow
	case isLoose.MatchString(essence):
		return loose
	default:
		return firm
	}
}

// isEitherWay reports whether a claim has the form of "a or not a".
func isEitherWay(claim []source.Token) bool {
	before, name, arguments := asCall(claim)
	if len(before) > 0 && before[0].Is("expect") {
		_, name, arguments = asCall(before[:len(before)-1])
	}
	if len(arguments) > 0 && (saysTrue.MatchString(name) || name == "expect") {
		claim = arguments[0]
	}
	either := splitAt(claim, "||", "or")
	if len(either) != 2 {
		return false
	}
	a, b := "^ "+source.Essence(either[0]), "^ "+source.Essence(either[1])
	return a != b && (opposites.Replace(a) == b || opposites.Replace(b) == a)
}

// isMisused reports whether an assertion is written so that it does not look at what it seems to.
func isMisused(s statement, language source.Language) bool {
	claim := s.claim()
	before, name, arguments := asCall(claim)
	switch {
	case language == source.Python && s.tokens[0].Is("assert"): // A pair is true.
		return len(claim) > 2 && claim[0].Is("(") && source.Closer(claim, 0) == len(claim)-1 && len(splitAt(claim[1:len(claim)-1], ",")) > 1
	case language == source.JavaScript && len(claim) > 0 && claim[0].Is("expect"): // No matcher is called.
		return name == "expect" && len(before) == 0 || name == "" && strings.HasPrefix(claim[len(claim)-1].Text, "to")
	default: // What should be expected is taken for the message.
		return (name == "assertTrue" || name == "ok") && len(arguments) == 2 && len(arguments[1]) == 1 && isValue(arguments[1][0])
	}
}

// isValue reports whether a token is something that nobody would give as a message.
func isValue(t source.Token) bool {
	return t.Is("expected", "want") || t.Kind == source.Number || t.Kind == source.String && number.MatchString(t.Text)
}

var number = regexp.MustCompile(`^[\d.,:-]+$`)

// isSame reports whether two sides are one expression, with nothing called between its two evaluations. The last statement has the sides.
func isSame(both [][]source.Token, statements []statement) bool {
	first := len(statements) - 1
	var values []string
	var places []int
	for _, side := range both {
		if _, name, arguments := asCall(side); name == "approx" && len(arguments) > 0 {
			side = arguments[0]
		}
		place := 0 // It is among several results.
		for i, s := range slices.Backward(statements) {
			if names, value := s.binding(); len(side) == 1 && side[0].Is(names...) {
				side, first, place = value, min(first, i), slices.Index(names, side[0].Text)
			}
		}
		values, places = append(values, spelling(side)), append(places, place)
	}
	return values[0] == values[1] && places[0] == places[1] && !slices.ContainsFunc(statements[first:len(statements)-1], func(s statement) bool {
		names, value := s.binding()
		isBlock := isControl(s.tokens[0]) || s.tokens[0].Nesting() < 0
		return !isBlock && (names == nil || spelling(value) != values[0] && slices.ContainsFunc(value, func(t source.Token) bool { return t.Is("(") }))
	})
}

// spelling is [source.Essence] with the commas kept.
func spelling(tokens []source.Token) string {
	var b strings.Builder
	for _, part := range splitAt(tokens, ",") {
		b.WriteString(source.Essence(part) + ",")
	}
	return b.String()
}

// asksAMock reports whether the test asserts what a call returns, of something that it has just replaced.
func (t newTest) asksAMock() bool {
	essence := source.Essence(t.file.after.tests.TokensOf(t.span))
	for _, m := range mocking.FindAllStringSubmatch(essence, -1) {
		if strings.Contains(m[0], " . mock") && (strings.Contains(essence, "await "+m[1]+" ( ") || strings.Contains(essence, "= "+m[1]+" ( ")) {
			return true
		}
	}
	mocks := replacing.FindAllStringSubmatch(essence, -1)
	isMock := func(call []source.Token) bool {
		_, called, _ := asCall(call)
		return called != "" && slices.ContainsFunc(mocks, func(m []string) bool { return strings.HasSuffix("."+m[1]+m[2]+m[3], "."+called) })
	}
	return slices.ContainsFunc(t.statements(), func(s statement) bool {
		if both := sides(s.claim(), s.tokens[0].Is("if")); s.asserts && both != nil {
			return isMock(both[0])
		}
		_, value := s.binding()
		return len(s.heads) > 0 && s.heads[len(s.heads)-1].Is("with") && isMock(value)
	})
}

// isHollow reports whether the test makes a show of checking a result, and would take any.
func (t newTest) isHollow() bool {
	worths := t.worths()
	return slices.Contains(worths, hollow) && !slices.Contains(worths, firm) || t.mayNotAssert() || t.asksAMock() || t.failsItself()
}

// isLoose reports whether the test has assertions, and would take nearly any result.
func (t newTest) isLoose() bool {
	worths := t.worths()
	return len(worths) > 0 && !slices.Contains(worths, firm)
}

// failsItself reports whether a test that expects an error raises one with its own hand.
func (t newTest) failsItself() bool {
	code := t.span.In(t.file.after.tests.Bare)
	expects := strings.Contains(code, "raises(") || strings.Contains(code, "assertRaises")
	return slices.ContainsFunc(t.statements(), func(s statement) bool {
		if s.tokens[0].Is("panic") {
			return len(s.heads) == 0 && strings.Contains(code, "#[should_panic]")
		}
		// Under a second with, it is to show what that one does with an error.
		withs := slices.DeleteFunc(slices.Clone(s.heads), func(head source.Token) bool { return !head.Is("with", "def", "except") })
		return expects && s.tokens[0].Is("raise") && len(withs) == 1 && withs[0].Is("with") && strings.Count(code, "with ") == 1 && !strings.Contains(code, "), ")
	})
}

// insists is a way for a test to fail if it has not come to its assertions.
var insists = regexp.MustCompile(`\b(?:fail|unreachable|panic|assertions|hasAssertions|plan|throw|raise|else)\b`)

// mayNotAssert reports whether the test asserts only if the code has done one thing, such as to fail, and does not mind if it has not.
func (t newTest) mayNotAssert() bool {
	assertions := t.assertions()
	return len(assertions) > 0 && !insists.MatchString(source.Essence(t.code())) && !slices.ContainsFunc(assertions, func(s statement) bool {
		under := func(words ...string) bool {
			return slices.ContainsFunc(s.heads, func(head source.Token) bool { return head.Is(words...) })
		}
		return !under("catch", "except") && (!under("if") || under("for", "while", "defer") || t.file.after.tests.Language == source.Go)
	})
}
