package builtin

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestEveryWorkflowLoadsWithTheAgentsThatHaveRules(t *testing.T) {
	known := map[string]workflows.Agent{}
	for _, name := range Agents() {
		known[name] = workflows.Agent{Use: "claude"}
	}
	loaded, err := workflows.Load(Workflows(), workflows.Options{BuiltIn: Files, Agents: known, AllowMissingInputs: true})
	if err != nil || len(loaded) == 0 {
		t.Fatalf("loaded %d: %v", len(loaded), err)
	}
	for _, w := range loaded {
		file, err := Find(w.Name)
		if content, _ := ReadWorkflow(file); err != nil || len(content) == 0 {
			t.Errorf("%s cannot be found by its name: %v", w.Name, err)
		}
	}
	if _, err := Find("biuld"); err == nil || !strings.Contains(err.Error(), `"build"`) {
		t.Errorf("a misspelled name gives %v", err)
	}
}
