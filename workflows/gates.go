package workflows

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Gate is a file whose verdict decides whether work passes.
type Gate struct {
	File string `json:"file"`
	// Pass and Fail are the verdicts, in capitals and with hyphens between words.
	Pass []string `json:"pass"`
	Fail []string `json:"fail"`
}

// Rework says where a rejection goes back to, and how often at most.
type Rework struct {
	// Goto is an ancestor of the step.
	Goto string `json:"goto"`
	Max  int    `json:"max"`
}

// QA runs an application behind a recording proxy while an agent tests it.
type QA struct {
	// Start is a shell script that serves on $PORT.
	Start string `json:"start"`
	// CRUD has the gate pass only if the proxy saw each kind of request succeed.
	CRUD bool `json:"crud,omitempty"`
}

const defaultReworks = 3

func (d *decoder) gate(n *yaml.Node, s *draft) *Gate {
	g := &Gate{
		Pass: []string{"PASS", "PASS-WITH-FOLLOWUPS", "READY", "SHIP"},
		Fail: []string{"FAIL", "NOT-READY", "REMEDIATE", "NO-SHIP"},
	}
	if !isMap(n) {
		g.File = d.templated(n, "gate", s)
		return g
	}
	found := d.record(n, []string{"file"}, schema{name: "a gate", keys: keys{
		"file": func(n *yaml.Node) { g.File = d.templated(n, "gate.file", s) },
		"pass": func(n *yaml.Node) { g.Pass = d.verdicts(n, "pass") },
		"fail": func(n *yaml.Node) { g.Fail = d.verdicts(n, "fail") },
	}})
	// A word given for one list leaves the other list's defaults.
	for _, word := range slices.Concat(g.Pass, g.Fail) {
		is := func(other string) bool { return other == word }
		switch {
		case !slices.Contains(g.Pass, word) || !slices.Contains(g.Fail, word):
		case found["fail"] == nil:
			g.Fail = slices.DeleteFunc(g.Fail, is)
		case found["pass"] == nil:
			g.Pass = slices.DeleteFunc(g.Pass, is)
		default:
			d.fail(found["fail"], "the verdict %s both passes and fails", word)
		}
	}
	return g
}

func (d *decoder) verdicts(n *yaml.Node, what string) (words []string) {
	for _, word := range d.words(n, what) {
		words = append(words, strings.Join(text.Words(word.value), "-"))
		if words[len(words)-1] == "" {
			d.fail(word.node, "the verdict %q has no letter or digit", word.value)
		}
	}
	if len(words) == 0 {
		d.fail(n, "%s is empty", what)
	}
	return words
}

func (d *decoder) onReject(n *yaml.Node, s *draft) *Rework {
	r := &Rework{Max: defaultReworks}
	d.record(n, []string{"goto"}, schema{name: "on_reject", keys: keys{
		"goto": func(n *yaml.Node) { r.Goto, _ = d.word(n, "goto"); s.target = n },
		"max":  func(n *yaml.Node) { r.Max = d.count(n, "max") },
	}})
	return r
}

func (d *decoder) checkRework(s *draft, g graph) {
	switch r := s.OnReject; {
	case r == nil || r.Goto == "":
	case g.byID[r.Goto] == nil:
		d.fail(s.target, "unknown step %q in goto%s", r.Goto, d.suggest(r.Goto, g.ids))
	case !g.precedes(r.Goto, s):
		d.fail(s.target, "goto must name a step that this one needs, directly or not, and %q is none", r.Goto)
	}
}

func (d *decoder) qa(n *yaml.Node) *QA {
	qa := &QA{CRUD: true}
	d.record(n, []string{"start"}, schema{name: "qa", keys: keys{
		"start": func(n *yaml.Node) { qa.Start = d.script(n, "start") },
		"crud":  func(n *yaml.Node) { qa.CRUD = d.boolean(n, "crud") },
	}})
	return qa
}
