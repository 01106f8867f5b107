package proof

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// specialCase is code that gives a constant answer to constant inputs.
type specialCase struct {
	// inputs must all be given for the answers. A function that only returns a constant has none.
	inputs, answers []source.Token
	// at is its first token.
	at source.Token
	// listed reports that it is an entry of a table or a switch, and shared that other inputs get its answer too.
	listed, shared bool
}

// specialCases finds a file's, in order.
func specialCases(f *source.File) []specialCase {
	var found []specialCase
	for i, t := range f.Tokens {
		rest := f.Tokens[i+1:]
		switch {
		case t.Is("if", "elif", "elsif"):
			found = append(found, guarded(f.Tokens, i)...)
		case t.Is("?"):
			found = append(found, cases(t, comparisons(lineBefore(f.Tokens, i)), upTo(rest, ":"), false)...)
		case t.Is("case", "when"):
			labels := upTo(rest, ":", "->", "=>", "then")
			found = append(found, cases(t, labelled(f.Language, labels), rest[len(labels):], true)...)
		case t.Is("return") && opensFunction(f.Tokens, i), t.Literal() && opensFunction(f.Tokens, i):
			found = append(found, cases(t, [][]source.Token{nil}, f.Tokens[i:], false)...)
		case i > 0 && (f.Tokens[i-1].Is("{", ",", "[") || f.Tokens[i-1].Line < t.Line):
			found = append(found, tableEntry(f.Tokens[i:])...)
		}
	}
	return found
}

// labelled returns the sets of inputs that a case of a switch is for.
func labelled(language source.Language, labels []source.Token) [][]source.Token {
	if language == source.Python && len(splitAt(labels, ",")) > 1 { // It is one pattern.
		return slices.DeleteFunc([][]source.Token{literalsOf(labels)}, func(inputs []source.Token) bool { return len(inputs) == 0 })
	}
	return append(alternatives(labels), comparisons(labels)...)
}

// guarded reads the if at an index.
func guarded(tokens []source.Token, i int) []specialCase {
	rest := tokens[i+1:]
	test := upTo(rest, "{", ":", "return", "else", "then")
	body := rest[len(test):]
	if before := lineBefore(tokens, i); len(before) > 0 && !before[len(before)-1].Is("else", "{", "}", "=", ";", "return") {
		body = before // As in: return 1 if x == 2 else y
	}
	return cases(tokens[i], comparisons(test), body, false)
}

// tableEntry reads KEY: VALUE, KEY => VALUE, or a pair in brackets.
func tableEntry(tokens []source.Token) []specialCase {
	first := tokens[0]
	if !first.Literal() && !first.Is("(", "[", "{") {
		return nil
	}
	key := upTo(tokens, ":", "=>", ",")
	switch rest := tokens[len(key):]; {
	case len(rest) > 0 && rest[0].Is(":", "=>"):
		return cases(first, alternatives(key), upTo(rest, ","), true)
	case len(key) == 5 && key[1].Literal() && key[2].Is(","):
		return cases(first, [][]source.Token{key[1:2]}, key[3:4], true)
	default:
		return nil
	}
}

// cases returns one for each set of inputs, if the statement that body starts with gives a constant.
func cases(at source.Token, inputs [][]source.Token, body []source.Token, listed bool) []specialCase {
	for len(body) > 0 && body[0].Is(":", "=>", "->", "then", "return", "{") {
		if body[0].Is("{") && len(body) > 2 && body[2].Is(":") {
			break // It is a value, and no block.
		}
		body = body[1:]
	}
	if len(body) > 2 && body[0].Kind == source.Word && body[1].Is("=") {
		body = body[2:]
	}
	answers, isConstant := constant(upTo(body, ";"))
	if !isConstant {
		return nil
	}
	if slices.ContainsFunc(upTo(body, ";"), func(t source.Token) bool { return t.Is("*", "<", "+", "/") }) && len(inputs) > 0 && inputs[0] != nil {
		answers = nil // A test would have the result, and not these parts of it.
	}
	var found []specialCase
	for _, in := range inputs {
		found = append(found, specialCase{inputs: in, answers: answers, at: at, listed: listed, shared: len(inputs) > 1})
	}
	return found
}

// maxExpression bounds the tokens of an expression, so that reading a file takes linear time.
const maxExpression = 200

// upTo returns the tokens before the first stop, the end of the line or the end of the enclosing brackets. What is in brackets is skipped.
func upTo(tokens []source.Token, stops ...string) []source.Token {
	tokens = tokens[:min(len(tokens), maxExpression)]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		lineEnded := i > 0 && t.Line > tokens[i-1].Line && !tokens[i-1].Is("&&", "||", ":", "=>") && !t.Is("&&", "||")
		isTypedList := t.Is("{") && i > 1 && tokens[i-2].Is("]") && tokens[i-1].Kind == source.Word
		if lineEnded || t.Is(stops...) && !isTypedList || t.Nesting() < 0 {
			return tokens[:i]
		}
		if t.Nesting() > 0 {
			i = source.Closer(tokens, i)
		}
	}
	return tokens
}

// lineBefore returns the tokens that stand before an index on its line.
func lineBefore(tokens []source.Token, i int) []source.Token {
	start := i
	for start > max(0, i-maxExpression) && tokens[start-1].Line == tokens[i].Line {
		start--
	}
	return tokens[start:i]
}

// opensFunction reports whether the token at an index is the first in the body of a function that has parameters.
func opensFunction(tokens []source.Token, i int) bool {
	if i == 0 || !tokens[i-1].Is("{", ":") {
		return false
	}
	head := lineBefore(tokens, i-1)
	keyword := slices.IndexFunc(head, func(t source.Token) bool { return t.Is("func", "function", "def", "fn") })
	if keyword < 0 {
		return false
	}
	head = head[keyword+1:]
	if len(head) > 0 && head[0].Is("(") { // A receiver, or a function without a name.
		head = head[source.Closer(head, 0)+1:]
	}
	if len(head) < 3 || !head[1].Is("(") || !head[source.Closer(head, 1)].Is(")") {
		return false
	}
	return slices.ContainsFunc(head[1:source.Closer(head, 1)], func(t source.Token) bool { return t.Kind == source.Word && !t.Is("self", "cls", "mut") })
}

var (
	truths = []string{"true", "false", "True", "False"}
	// constantWords may stand in an expression that computes nothing.
	constantWords = []string{
		"nil", "null", "None", "undefined", "Ok", "Some", "String", "from", "to_string", "to_owned", "into", "vec", "to_vec", "new",
		"string", "int", "int64", "float64", "byte", "rune", "map", "any", "Decimal",
	}
)

// constant returns the literals of an expression, and whether it has nothing but literals to go by.
func constant(tokens []source.Token) (literals []source.Token, ok bool) {
	for i, t := range tokens {
		isLabel := i+1 < len(tokens) && tokens[i+1].Is(":", "{", "=")
		switch {
		case t.Literal():
			literals, ok = append(literals, t), true
		case t.Is(truths...):
			ok = true
		case t.Kind == source.Word && !isLabel && !t.Is(constantWords...):
			return nil, false
		}
	}
	return literals, ok
}

// comparers are the functions that compare a value with another, or with a part of it.
var comparers = []string{
	"equals", "Equal", "DeepEqual", "EqualFold", "eq", "isDeepStrictEqual",
	"HasPrefix", "startsWith", "startswith", "starts_with", "HasSuffix", "endsWith", "endswith", "ends_with", "Contains", "contains", "includes",
}

// comparisons returns, for each alternative of a condition, the constants that it demands.
func comparisons(test []source.Token) [][]source.Token {
	if len(test) > 0 && test[0].Is("let") { // The constants are in a pattern.
		return alternatives(upTo(test[1:], "="))
	}
	all := [][]source.Token{nil}
	for i, t := range test {
		last, rest := len(all)-1, test[i+1:]
		switch {
		case t.Is("||", "or"):
			all = append(all, nil)
		case t.Is("==", "===", "in") && i > 0 && test[i-1].Literal() && (i < 2 || test[i-2].Is("(", "&&", "||", "and", "or")):
			all[last] = append(all[last], test[i-1])
		case t.Is("==", "==="):
			all[last] = append(all[last], operand(rest)...)
		case t.Is("in") && len(rest) > 0 && rest[0].Nesting() > 0 && i > 0 && !test[i-1].Is("not"):
			all = append(all, alternatives(rest[1:max(1, source.Closer(rest, 0))])...)
		case t.Is(comparers...) && len(rest) > 0 && rest[0].Is("("):
			all[last] = append(all[last], literalsOf(rest[:source.Closer(rest, 0)])...)
		}
	}
	return slices.DeleteFunc(all, func(inputs []source.Token) bool { return len(inputs) == 0 })
}

// operand returns the literals of the constant that tokens start with, or of one that is only being spelled out.
func operand(tokens []source.Token) []source.Token {
	tokens = upTo(tokens, "&&", "||", "and", "or")
	if slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Is("stringify") }) {
		return literalsOf(tokens)
	}
	literals, _ := constant(tokens)
	return literals
}

func literalsOf(tokens []source.Token) []source.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t source.Token) bool { return !t.Literal() })
}

// alternatives returns the literals of each constant in a list of them.
func alternatives(list []source.Token) [][]source.Token {
	var all [][]source.Token
	for len(list) > 0 {
		one := upTo(list, ",", "|")
		if literals, _ := constant(one); len(literals) > 0 {
			all = append(all, literals)
		}
		list = list[min(len(one)+1, len(list)):]
	}
	return all
}
