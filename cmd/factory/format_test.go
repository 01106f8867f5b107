package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// Each folder testdata/format* holds a store that a release wrote, its export, and its views then.

func TestEarlierStoresOpenWhole(t *testing.T) {
	t.Parallel()
	recorded, _ := filepath.Glob("testdata/format*")
	for _, folder := range recorded {
		export := testkit.Read(folder + "/export.jsonl")
		for way, open := range map[string]func(*project){
			"in place": func(p *project) {
				if err := os.CopyFS(p.path(".ralph/state"), os.DirFS(folder+"/state")); err != nil {
					p.t.Fatal(err)
				}
			},
			"imported": func(p *project) { p.write("export", export); p.run(0, "import", "export") },
		} {
			t.Run(filepath.Base(folder)+" "+way, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, nil)
				open(p)
				for _, view := range []string{"status", "asks", "failures"} {
					keeps(t, view, testkit.Read(folder+"/"+view+".json"), p.run(0, view, "--json").stdout.String())
				}
				keeps(t, "events", eventsOf(export), eventsOf(p.run(0, "export").stdout.String()))
				contains(t, "repair", p.run(0, "repair").stdout.String(), "is whole")
				p.run(0, "answer", "waiting", "approve")
				p.run(0, "resume", "waiting")
				p.shell("test -e went-on")
			})
		}
	}
}

func TestEveryTypeOfEventIsInARecordedStore(t *testing.T) {
	var all strings.Builder
	exports, _ := filepath.Glob("testdata/format*/export.jsonl")
	for _, export := range exports {
		all.WriteString(testkit.Read(export))
	}
	types := regexp.MustCompile(`EventType = ("[^"]+")`).FindAllStringSubmatch(testkit.Read("../../beads/event.go"), -1)
	if len(types) == 0 {
		t.Fatal("found no types")
	}
	for _, m := range types {
		if !strings.Contains(all.String(), `"type":`+m[1]) {
			t.Errorf("no store has %s; record one more, as testdata/format1/record.sh did", m[1])
		}
	}
}

// eventsOf returns an export's events as a JSON array.
func eventsOf(export string) string {
	lines := strings.Split(strings.TrimSpace(export), "\n")
	return "[" + strings.Join(lines[1:len(lines)-1], ",") + "]"
}

// keeps fails unless the JSON of now says all that the JSON of then did. It may have more fields.
func keeps(t *testing.T, what, then, now string) {
	t.Helper()
	var values [2]any
	for i, document := range []string{then, now} {
		if err := json.Unmarshal([]byte(document), &values[i]); err != nil {
			t.Fatal(what, err)
		}
	}
	if change := changed(values[0], values[1]); change != "" {
		t.Error(what + change)
	}
}

// changed describes the first difference that is no addition, or returns "".
func changed(then, now any) string {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if change := changed(value, fields[name]); change != "" {
				return "." + name + change
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(then) {
			return fmt.Sprintf(" had %d items, and has %d", len(then), len(items))
		}
		for i := range then {
			if change := changed(then[i], items[i]); change != "" {
				return fmt.Sprintf("[%d]%s", i, change)
			}
		}
	default:
		if then != now {
			return fmt.Sprintf(" was %v, and is %v", then, now)
		}
	}
	return ""
}
