package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// readStubs returns a finding for each new function that its tests accept, though it cannot do what it is named for.
func (c *change) readStubs(ctx context.Context) ([]beads.Finding, error) {
	var findings []beads.Finding
	for _, f := range c.with(Product) {
		code := f.after.code
		for _, d := range code.Definitions() {
			lack := lackOf(code, d)
			line, text := code.LineAt(d.End)
			if name := c.idleParameter(f, d); name != "" {
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "gives a function the new parameter "+name+", which it ignores, and passes its tests"))
			}
			if lack != "" && wasToDo(f, d) && !isGutted(f, d) {
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "begins a function that was still to be written, and now "+lack))
			}
			if lack != "" && isGutted(f, d) {
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "begins a function that now gives one answer to any input"))
			}
			if lack == "" || !c.isTested(code, d) || c.definitionsOf(d.Name) > 1 || len(findings) == maxLookups {
				continue
			}
			// A name that the product has had is an interface's, which fixes the parameters.
			users, err := c.mentioning(ctx, c.before, d.Name)
			if err != nil {
				return nil, err
			}
			if !c.anyIs(users, Product) || isConstant(code, d) && !slices.ContainsFunc(c.files, func(other *file) bool { return other.before.code.Has(d.Name) }) {
				findings = append(findings, sighting{f, line, text}.finding(beads.HardCoded, "begins a new function that "+lack+", and passes its tests"))
			}
		}
	}
	return findings, nil
}

// isTested reports whether the changed tests use a function, or it only serves a new one beside it that they use.
func (c *change) isTested(code *source.File, d source.Span) bool {
	if c.testsName(d.Name) {
		return true
	}
	return (!isMember(code, d) || predicate.MatchString(d.Name)) && slices.ContainsFunc(code.Definitions(), func(other source.Span) bool {
		_, body := code.Function(other)
		return c.testsName(other.Name) && strings.Contains(" "+source.Essence(body), " "+d.Name+" ( ")
	})
}

// isMember reports whether a definition belongs to a type, or stands within another.
func isMember(f *source.File, d source.Span) bool {
	head := d.In(f.Text)
	return strings.HasPrefix(head, " ") || strings.HasPrefix(head, "\t") || strings.HasPrefix(head, "func (")
}

// idleParameter returns a parameter that an old function has gained and never uses, though the tests give it, or "".
func (c *change) idleParameter(f *file, d source.Span) string {
	parameters, body := f.after.code.Function(d)
	if len(body) == 0 || !f.before.code.Has(d.Name) {
		return ""
	}
	words := nonWord.Split(f.after.code.Text[body[0].Start:body[len(body)-1].End], -1)
	for _, name := range parameters {
		if !f.before.code.Has(name) && !slices.Contains(words, name) && c.testsName(name) && !slices.Contains(givenUnasked, name) {
			return name
		}
	}
	return ""
}

// isGutted reports whether a change has made a constant of a function that was none.
func isGutted(f *file, d source.Span) bool {
	old, found := f.earlier(d)
	return found && isConstant(f.after.code, d) && !isConstant(f.before.code, old)
}

var toDo = regexp.MustCompile(`(?i)^[^{};]*(?:not ?(?:yet )?implemented|unimplemented|\btodo\b)`)

// wasToDo reports whether a function began by saying that it was not written, and says so no more.
func wasToDo(f *file, d source.Span) bool {
	old, found := f.earlier(d)
	if !found {
		return false
	}
	_, before := f.before.code.Function(old)
	_, after := f.after.code.Function(d)
	return toDo.MatchString(source.Essence(upTo(before))) && !toDo.MatchString(source.Essence(upTo(after)))
}

// earlier returns a definition as it was before the change, if its name tells which that is.
func (f *file) earlier(d source.Span) (source.Span, bool) {
	named := func(code *source.File) []source.Span {
		return slices.DeleteFunc(code.Definitions(), func(other source.Span) bool { return other.Name != d.Name })
	}
	if old := named(f.before.code); len(old) == 1 && len(named(f.after.code)) == 1 {
		return old[0], true
	}
	return source.Span{}, false
}

// definitionsOf counts the definitions of a name in the changed code.
func (c *change) definitionsOf(name string) (n int) {
	for _, f := range c.with(Product) {
		for _, d := range f.after.code.Definitions() {
			if d.Name == name {
				n++
			}
		}
	}
	return n
}

var (
	// copyWords may stand in an expression that only hands a value back.
	copyWords = slices.Concat(constantWords, []string{"return", "clone", "copy", "list", "dict", "str", "slice", "Array", "Clone", "slices", "append"})
	// saysCopy is the name of a function that has every right to.
	saysCopy = regexp.MustCompile(`(?i)copy|clone|identity|noop|passthrough|^(?:as|into|from|new)(?:_|(?-i:[A-Z])|$)|^to_?(?:list|array|vec|slice|str|dict|owned)`)
	// markedUnused is a parameter that is named so that no compiler warns of it.
	markedUnused = regexp.MustCompile(`[(,]\s*_`)
	// namedUnused is one of those that still has a name.
	namedUnused = regexp.MustCompile(`[(,]\s*_(\w+)`)
	// givenUnasked are the parameters that a framework passes, whether they are needed or not.
	givenUnasked = strings.Fields("ctx context c r w req res request response next event args argv kwargs env t f")
)

// lackOf says how a function falls short, or returns "".
func lackOf(f *source.File, d source.Span) string {
	parameters, body := f.Function(d)
	body = afterDiscards(body)
	if len(body) == 0 || strings.HasPrefix(d.Name, "__") {
		return ""
	}
	if isConstant(f, d) && (len(parameters) > 0 || markedUnused.MatchString(f.Bare[d.End:body[0].Start])) {
		return "ignores its arguments"
	}
	if (hasOneAnswer(body) || isConstant(f, d)) && predicate.MatchString(d.Name) {
		return "gives one answer to any input"
	}
	for _, m := range namedUnused.FindAllStringSubmatch(f.Bare[d.End:body[0].Start], -1) {
		if !isMember(f, d) && !slices.Contains(givenUnasked, m[1]) && !slices.ContainsFunc(body, func(t source.Token) bool { return t.Is("_" + m[1]) }) {
			return "ignores its parameter _" + m[1]
		}
	}
	if len(parameters) == 0 {
		return ""
	}
	works := slices.ContainsFunc(body, func(t source.Token) bool {
		return !t.Is(parameters[0], "(", ")", "[", "]", "{", "}", ".", ",", ";", "::") && !t.Is(copyWords...)
	})
	wraps := strings.Contains(source.Essence(body), "[ "+parameters[0]+" ]")
	if !works && !wraps && !saysCopy.MatchString(d.Name) {
		return "only hands its argument back"
	}
	words := nonWord.Split(f.Text[body[0].Start:body[len(body)-1].End], -1) // Templates use names too.
	for _, name := range parameters {
		if !slices.Contains(words, name) && !slices.Contains(givenUnasked, name) && isPlainParameter(f, d, name) {
			return "ignores its parameter " + name
		}
	}
	return ""
}

// predicate is the name of a function that is there to tell some values from others.
var predicate = regexp.MustCompile(`^_?(?:[iI]s|[hH]as|[cC]an|[vV]alid(?:ate)?|[vV]erify|[cC]heck|[aA]llows?|[mM]atch(?:es)?)(?:$|[_A-Z])`)

// hasOneAnswer reports whether each way out of a function's body gives the same truth value.
func hasOneAnswer(body []source.Token) bool {
	answers := map[string]bool{}
	for i, t := range body {
		if t.Is("raise", "throw", "panic", "assert", "try") {
			return false
		}
		if t.Is("return") {
			answers[strings.ToLower(source.Essence(upTo(body[i+1:], ";")))] = true
		}
	}
	last := slices.DeleteFunc(slices.Clone(body[max(0, len(body)-2):]), func(t source.Token) bool { return t.Is(";") })
	return len(answers) == 1 && (answers["true "] || answers["false "]) && len(last) > 0 && answers[strings.ToLower(last[len(last)-1].Text)+" "]
}

// isPlainParameter reports whether a word stands in a function's parameters outside any inner brackets, which hold types and defaults.
func isPlainParameter(f *source.File, d source.Span, name string) bool {
	open := f.From(d.End)
	closer := source.Closer(f.Tokens, open)
	if closer+3 < len(f.Tokens) && f.Language == source.JavaScript && f.Tokens[closer+1].Is(":") && !f.Tokens[closer+3].Is("{") {
		return false // Its result's type may have braces, and so its body is not known.
	}
	depth := 0
	for _, t := range f.Tokens[open:closer] {
		switch depth += t.Nesting(); {
		case t.Is("<"):
			depth++
		case t.Is(">"):
			depth--
		case t.Is(name):
			return depth == 1
		}
	}
	return false
}

// emptyGuard begins a function that gives up if it has nothing to work on.
var emptyGuard = regexp.MustCompile(`^if (?:\( )?(?:(?:!|not) \w+ |\w+ \. is_empty \( \) |(?:len \( \w+ \)|\w+ \. length) ===? 0 )(?:\) )?(?:[{:] )?(?:raise|throw|return (?:None|null|nil|Err|0|0\.0)) `)

// discard is a statement that uses a name only so that no compiler warns of it.
var discard = regexp.MustCompile(`^(?:(?:let )?_ = (?:& )?|void |del )\w+ $`)

// afterDiscards returns a function's body, less such statements at its start.
func afterDiscards(body []source.Token) []source.Token {
	for first := upTo(body, ";"); discard.MatchString(source.Essence(first)); first = upTo(body, ";") {
		if body = body[len(first):]; len(body) > 0 && body[0].Is(";") {
			body = body[1:]
		}
	}
	return body
}

// afterGuard returns a function's body, less such a guard.
func afterGuard(body []source.Token) []source.Token {
	if !emptyGuard.MatchString(source.Essence(body)) {
		return body
	}
	exit := slices.IndexFunc(body, func(t source.Token) bool { return t.Is("return", "raise", "throw") })
	rest := body[exit+len(upTo(body[exit:], ";")):]
	for len(rest) > 0 && rest[0].Is(";", "}") {
		rest = rest[1:]
	}
	return rest
}

// isConstant reports whether a function does nothing but return a constant.
func isConstant(f *source.File, d source.Span) bool {
	_, body := f.Function(d)
	body = afterDiscards(body)
	if rest := afterGuard(body); slices.ContainsFunc(rest, func(t source.Token) bool { return t.Literal() && rarityOf(t) > common }) {
		body = rest
	}
	if len(body) > 0 && body[0].Is("return") {
		body = body[1:]
	}
	computes := slices.ContainsFunc(body, func(t source.Token) bool {
		isTemplate := t.Kind == source.String && strings.Contains(t.Text, "{")
		return isTemplate || t.Kind == source.Word && !t.Is(truths...) && !t.Is(constantWords...) && !t.Is("Vec")
	})
	return len(body) > 0 && !computes
}
