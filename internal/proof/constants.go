package proof

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// spelledOut returns a file's new code with the value of each new constant in the place of its name, so that a name hides nothing.
func (f *file) spelledOut() *source.File {
	code := *f.after.code
	values, assignments := map[string]source.Token{}, map[string]int{}
	for i, t := range code.Tokens {
		if !t.Is("=", ":=") {
			continue
		}
		head := slices.DeleteFunc(slices.Clone(lineBefore(code.Tokens, i)), isDeclarer)
		if len(head) == 0 || head[0].Kind != source.Word {
			continue
		}
		name, value := head[0].Text, upTo(code.Tokens[i+1:], ";")
		assignments[name]++
		if len(value) == 1 && value[0].Literal() && (len(head) == 1 || head[1].Is(":")) && !isReassigned(&code, head[0]) {
			values[name] = value[0]
		}
	}
	for name := range values {
		if assignments[name] > 1 || f.before.code.Has(name) {
			delete(values, name)
		}
	}
	code.Tokens = slices.Clone(code.Tokens)
	for i, t := range code.Tokens {
		if value, known := values[t.Text]; known && t.Kind == source.Word && t.Line != value.Line {
			code.Tokens[i].Kind, code.Tokens[i].Text = value.Kind, value.Text
		}
	}
	return &code
}

func isDeclarer(t source.Token) bool { return t.Is("const", "let", "var", "static", "pub", "export") }

// isReassigned reports whether a name that is given a value is a variable's, which the code has had before that place.
func isReassigned(f *source.File, name source.Token) bool {
	return f.Indent(name) > 0 && slices.ContainsFunc(f.Tokens[:f.From(name.Start)], func(t source.Token) bool { return t.Is(name.Text) })
}
