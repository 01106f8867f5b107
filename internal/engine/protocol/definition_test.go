package protocol

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestOnlyEqualWorkflowsAreShared(t *testing.T) {
	submission := func(task, script string) Submission {
		workflow := &workflows.Workflow{Steps: []workflows.Step{{ID: "a", Run: script}}}
		return Submission{ID: task, Definition: beads.Definition{Workflow: workflow, Task: &beads.Task{ID: task}}, Depends: []string{"0"}}
	}
	sent := Submit{Worker: "w", Pipelines: []Submission{submission("1", "x"), submission("2", "x"), submission("3", "y"), {ID: "4"}}}
	var got Submit
	data, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.Pipelines[0].Definition.Workflow != got.Pipelines[1].Definition.Workflow {
		t.Error("an equal workflow is held twice")
	}
}
