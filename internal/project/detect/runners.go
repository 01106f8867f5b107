package detect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// runner is a Makefile, a justfile or a Taskfile.
type runner struct {
	program, source string
	recipes         map[string]recipe
	variables       map[string]string
}

// recipe is what a target runs, after the targets that it needs.
type recipe struct {
	needs []string
	body  string
}

var (
	makeRule   = regexp.MustCompile(`(?m)^([\w. /-]+)::?((?:[^=:\n].*)?)$((?:\n(?:\t.*|#.*|if.*|else.*|endif.*|))*)`)
	justRule   = regexp.MustCompile(`(?m)^@?([\w-]+)(?: +(?:\*\w+|[$+]?\w+=\S+))* *:((?:[^=\n].*)?)$((?:\n(?:[ \t].*|))*)`)
	assignment = regexp.MustCompile(`(?m)^(?:export +)?(\w+) *[:?]*= *(.*)`)
	variable   = regexp.MustCompile(`\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}`)
	// innerCall matches a recipe's call of another target.
	innerCall = regexp.MustCompile(`\b(?:make|MAKE[)}]|just|task) +(?:-\S+ +)*([\w:-]+)`)
)

func runnersIn(f folder) (found []runner) {
	for _, r := range []runner{
		readRules("make", f.read(slices.Concat([]string{"GNUmakefile", "makefile", "Makefile"}, f.matches("*.mk"))...), makeRule),
		readRules("just", f.read("justfile", "Justfile", ".justfile"), justRule),
		readTaskfile(f.read(first([]string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml"}, func(name string) bool { return f.has(name) }))),
	} {
		if len(r.recipes) > 0 {
			found = append(found, r)
		}
	}
	return found
}

func readRules(program, source string, rule *regexp.Regexp) runner {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	r := runner{program, source, map[string]recipe{}, map[string]string{}}
	for _, match := range rule.FindAllStringSubmatch(source, -1) {
		needs, _, _ := strings.Cut(match[2], "#")
		needs, inline, _ := strings.Cut(needs, ";")
		for target := range strings.FieldsSeq(match[1]) {
			earlier := r.recipes[target]
			r.recipes[target] = recipe{append(earlier.needs, strings.Fields(needs)...), earlier.body + inline + match[3]}
		}
	}
	for _, match := range assignment.FindAllStringSubmatch(source, -1) {
		r.variables[match[1]] = match[2]
	}
	return r
}

func readTaskfile(source string) runner {
	var file struct{ Tasks map[string]yaml.Node }
	_ = yaml.Unmarshal([]byte(source), &file) // What can be read of it will do.
	r := runner{program: "task", source: source, recipes: map[string]recipe{}}
	for name, task := range file.Tasks {
		var steps recipe
		steps.addTask(&task, "")
		r.recipes[name] = steps
	}
	return r
}

// addTask adds what a value of a Taskfile runs. Key is the name that it stands under.
func (r *recipe) addTask(n *yaml.Node, key string) {
	switch {
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			r.addTask(pair[1], pair[0].Value)
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			r.addTask(item, key)
		}
	case key == "deps" || key == "task":
		r.needs = append(r.needs, n.Value)
	case slices.Contains([]string{"", "cmd", "cmds", "dir"}, key):
		r.body += "\n" + n.Value
	}
}

// expand returns all that a target runs, through other targets too.
func (r runner) expand(target string) string {
	var all strings.Builder
	seen := map[string]bool{}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		own := r.recipes[queue[0]]
		queue = append(queue, own.needs...)
		for _, call := range innerCall.FindAllStringSubmatch(own.body, -1) {
			queue = append(queue, call[1])
		}
		all.WriteString(variable.ReplaceAllStringFunc(own.body, func(use string) string {
			return cmp.Or(r.variables[strings.Trim(use, "$({ })")], use)
		}) + "\n")
	}
	return all.String()
}
