package adapter

import (
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestEveryCLIRunsTheProgramThatItIsGiven(t *testing.T) {
	for _, name := range CLIs() {
		row, _ := Find(name)
		if usual := row.New(Settings{}).Profile().Program; usual == "" {
			t.Errorf("%s names no program", name)
		}
		for _, build := range []func(Settings) agents.Agent{row.New, row.NewInteractive} {
			if build != nil && build(Settings{Bin: "/opt/own"}).Profile().Program != "/opt/own" {
				t.Errorf("%s ignores bin", name)
			}
		}
	}
}

func TestNamesAreUnique(t *testing.T) {
	if names := slices.Sorted(slices.Values(All())); len(slices.Compact(names)) != len(table) {
		t.Errorf("the table has %v", All())
	}
	if _, found := Find("unknown"); found {
		t.Error("an unknown adapter was found")
	}
}

func TestTheSchemasListEveryAdapter(t *testing.T) {
	want := `"enum": ["` + strings.Join(All(), `", "`) + `"]`
	for _, schema := range []string{"config", "workflow"} {
		if !strings.Contains(testkit.Read("../../schema/"+schema+".json"), want) {
			t.Errorf("schema/%s.json lacks %s", schema, want)
		}
	}
}
