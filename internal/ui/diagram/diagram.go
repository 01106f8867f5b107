// Package diagram draws a workflow's steps in the languages of Mermaid and Graphviz.
package diagram

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// shape is how a kind of step is drawn in each language.
type shape struct{ mermaid, dot string }

// appearance returns how a step is drawn, and the words for its kind.
func appearance(s workflows.Step) (drawn shape, kind string) {
	switch s.Kind() {
	case workflows.ApproveStep:
		return shape{`{{"%s"}}`, "shape=hexagon"}, "approval"
	case workflows.AgentStep:
		return shape{`("%s")`, "shape=box, style=rounded"}, "agent " + s.Agent
	case workflows.RunStep, workflows.LandStep:
	}
	return shape{`["%s"]`, "shape=box"}, string(s.Kind())
}

func shapeOf(s workflows.Step) shape {
	drawn, _ := appearance(s)
	return drawn
}

// caption says under a step's id what it is.
func caption(s workflows.Step) string {
	_, kind := appearance(s)
	words := []string{kind}
	for _, trait := range []struct {
		word string
		has  bool
	}{
		{"gate", s.Gate != nil}, {"loop", s.Iterations > 0}, {"units", s.FansOut()}, {"conditional", s.When != ""}, {"advisory", s.Advisory},
	} {
		if trait.has {
			words = append(words, trait.word)
		}
	}
	return text.List(words)
}

func rework(r *workflows.Rework) string { return fmt.Sprint("rework, at most ", r.Max) }

// DOT returns a digraph.
func DOT(w *workflows.Workflow) string {
	// Graphviz reads HTML entities in any label.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	var b strings.Builder
	fmt.Fprintf(&b, "digraph \"%s\" {\n", escape(w.Name))
	for _, s := range w.Steps {
		fmt.Fprintf(&b, "  \"%s\" [label=\"%[1]s\\n%s\", %s];\n", escape(s.ID), escape(caption(s)), shapeOf(s).dot)
	}
	for _, s := range w.Steps {
		for _, need := range s.Needs {
			fmt.Fprintf(&b, "  \"%s\" -> \"%s\";\n", escape(need), escape(s.ID))
		}
		if r := s.OnReject; r != nil {
			fmt.Fprintf(&b, "  \"%s\" -> \"%s\" [label=\"%s\", style=dashed, constraint=false];\n", escape(s.ID), escape(r.Goto), rework(r))
		}
	}
	return b.String() + "}\n"
}

var plainID = regexp.MustCompile(`^\w+$`)

// Mermaid returns a flowchart.
func Mermaid(w *workflows.Workflow) string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	nodes := map[string]string{}
	for i, s := range w.Steps {
		// The prefix keeps a step such as "end" from being read as a keyword.
		nodes[s.ID] = "s_" + s.ID
		if !plainID.MatchString(s.ID) || strings.Contains(s.ID, "direction") {
			nodes[s.ID] = fmt.Sprint("s", i+1)
		}
		fmt.Fprintf(&b, "  %s"+shapeOf(s).mermaid+"\n", nodes[s.ID], mermaidText(s.ID)+"<br/>"+mermaidText(caption(s)))
	}
	for _, s := range w.Steps {
		for _, need := range s.Needs {
			fmt.Fprintf(&b, "  %s --> %s\n", nodes[need], nodes[s.ID])
		}
		if r := s.OnReject; r != nil {
			fmt.Fprintf(&b, "  %s -.->|\"%s\"| %s\n", nodes[s.ID], rework(r), nodes[r.Goto])
		}
	}
	return b.String()
}

// mermaidText writes as an entity whatever Mermaid could read as its own
// syntax, as Markdown or as HTML. Some punctuation is safe inside a word.
func mermaidText(s string) string {
	var b strings.Builder
	runes := []rune(s)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.L, unicode.N, unicode.M)
	}
	for i, r := range runes {
		if inWord(i) || r == ' ' || r == ',' || strings.ContainsRune("-_./", r) && inWord(i-1) && inWord(i+1) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	// "direction TB" is a statement even between quotes.
	return strings.ReplaceAll(b.String(), "direction ", "direction#32;")
}
