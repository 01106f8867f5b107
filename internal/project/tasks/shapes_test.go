package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// outline writes a list as "order: id status <dependencies; …". Open tasks have no status, and made ids no hash.
func outline(l *List) string {
	var parts []string
	for _, t := range l.Tasks {
		words := []string{t.ID}
		if t.Status != Open {
			words = append(words, string(t.Status))
		}
		parts = append(parts, strings.TrimSuffix(strings.Join(words, " ")+" <"+strings.Join(t.Depends, ","), " <"))
	}
	return regexp.MustCompile(`-[0-9a-f]{6}\b`).ReplaceAllString(string(l.Order)+": "+strings.Join(parts, "; "), "")
}

func mustLoad(t *testing.T, source string) *List {
	t.Helper()
	list, err := Load(source)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// shapes are files in testdata/shapes, or contents if they have any. Told must be in some task's description.
var shapes = []struct{ name, content, want, told string }{
	{name: "ordered.json", want: "sequence: US-001; US-002 <US-001"},
	{name: "spec-kit.md", want: "sequence: T001; T002 <T001; T003 <T001,T002", told: "Part of: Phase 2: Lending\n\nUser story: US1"},
	{name: "stories.md", want: "sequence: US-001", told: "renew twice.\n\n**Acceptance Criteria:**\n- [ ] A renew button"},
	{name: "plan.md", want: "sequence: 1; 2 <1", told: "- Create: `fines.py`"},
	{name: "not-work.md", want: "parallel: add-holds"},
	{name: "in-progress.md", want: "sequence: 1; 2 <1"},
	{name: "legend.md", want: "sequence: T001"},
	{name: "stories.json", want: "sequence: US-001"},
	{name: "priority.json", want: "sequence: US-001"},
	{name: "status.json", want: "sequence: L1 done; L2 <L1", told: "## Acceptance criteria\n\n- A room has a name"},
	{name: "comments.jsonl", want: "parallel: lib-1", told: "someone: Index titles only"},
	{name: "readiness.jsonl", want: "parallel: lib-1; lib-3 <lib-1; lib-5 blocked; lib-6 blocked; lib-7 <lib-3", told: "Part of: Lending"},
	{name: "task-master.json", want: "parallel: 1", told: "Ten cents a day."},
	{name: "ralphy.yaml", want: "sequence: add-fines"},
	{name: "backlog/task-3.md", want: "parallel: task-3", told: "Ten cents a day."},

	{"side by side.md", "- [ ] T001 a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n- [ ] T004 [P] d (depends on T002-T003)\n## Next\n- [ ] T005 [P] e\n",
		"sequence: T001; T002 <T001; T003 <T001; T004 <T002,T003,T001; T005 <T002,T003,T004", ""},
	{"done out of turn.md", "- [ ] 1. a\n- [x] 2. b\n- [ ] 3. c\n", "sequence: 1; 2 done <1; 3 <2,1", ""},
	{"kiro.md", "- [ ] 1. Models\n- [ ] 1.1 a\n- [ ]* 1.2 b\n- [ ] 2. c\n  - [ ] 2.1 d\n", "sequence: 1.1; 1.2 <1.1; 2 <1.2", "Part of: Models\n\nThe list marks this task as optional."},
	{"openspec.md", "## 1. Code\n- [x] 1.1 a\n## 2. Verification\n- [ ] 2.1 b\n", "sequence: 1.1 done; 2.1 <1.1", ""},
	{"phases.md", "## Phase 1\n- [ ] a\n\n**Exit criteria:**\n- [ ] fast\n## Phase 2: Verification\n- [ ] b\n", "sequence: a; b <a", ""},
	{"only phases.md", "## Phase 1: a ✅\nText.\n## Phase 2: b\nMore.\n", "sequence: 1 done; 2 <1", "More."},
	{"no ids.md", "- [ ] UTF-8 names\n- [ ] 2.0 release\n", "parallel: utf-8-names; 2-0-release", ""},
	{"labels.md", "**API**\n- [ ] test\n\n**UI**\n- [ ] test\n", "parallel: test; test", "Part of: UI"},
	{"legend first.md", "## Legend\n- [ ] to be picked up\n- [?] unsure\n## Work\n- [~] a\n- [!] b\n- [ ]\n", "parallel: a; b blocked", ""},
	{"marked headings.md", "### [x] Task 1: a\n### Task 2: b (done)\n### Task 3: c — BLOCKED\n### ~~Task 4: d~~\n### Task 5: e\n- [x] f\n- [ ] g\n",
		"sequence: 1 done; 2 done <1; 3 blocked <2; 5 <3", ""},
	{"tasks in stories.md", "## Story 1\n### Task 1: a\n## Story 2\n### Task 1: b\n#### Step 1\n## Manual checks\n- [ ] look\n", "sequence: 1; task-1-b <1", "#### Step 1"},
	{"stated.md", "### US-1: a\n**Depends on:** None\n### US-2: b\n**Dependencies:** none (it is apart)\n### US-3: c\n**Depends on:** US-001 through US-002\n### US-4: d\nDependencies: the rest\n",
		"parallel: US-1; US-2; US-3 <US-1,US-2; US-4 <US-3", "Dependencies: the rest"},
	{"loose boxes.md", "-[x] 1. a\n  -[ ] 1.1 b\n[ ] 2. c\n*[ ] 3. d\n", "sequence: 1 done; 2 <1; 3 <2", "-[ ] 1.1 b"},
	{"one of many files.md", "# PRD-3: a\nStatus: Draft\nDepends: PRD-1\n### PRD-2 (its pages)\n", "parallel: PRD-3", "### PRD-2"},
	{"a title with a status.md", "# PRD-3: a\nStatus: Draft\n### US-1: b\n### US-2: c\nText.\n", "sequence: US-1; US-2 <US-1", ""},
	{"a coded title.md", "# TASKS-3: a\n- [ ] b\n- [ ] c\n", "parallel: b; c", ""},
	{"bd list.json", `[{"id":"e","title":"e","issue_type":"epic"},{"id":"a","title":"a","dependencies":[{"depends_on_id":"e","type":"parent-child"}]}]`, "parallel: a", "Part of: e"},
	{"one stray heading.md", "- [ ] a\n- [ ] b\n- [ ] c\n### BUG-1: notes\n", "parallel: a; b; c", ""},

	{"bare.json", `[{"description": "a", "steps": ["go"], "complete": true}, {"description": "b", "complete": false}]`, "sequence: a done; b <a", "## Steps\n\n- go"},
	{"phases.json", `{"phases": [{"id": "A", "name": "First", "description": "why", "tasks": [{"id": 1, "name": "a", "priority": 2}]},
		{"id": "B", "tasks": [{"id": 1, "name": "b", "priority": 1}]}]}`, "sequence: A.1; B.1 <A.1", "Part of: First\n\n> why"},
	{"by id.json", `{"tasks": {"a": {"title": "a", "status": "Cancelled"}, "b": {"title": "b", "status": "In Progress", "deps": ["a"]}}}`, "parallel: b", ""},
	{"priorities.json", `{"stories": [{"id": "a", "title": "a", "priority": "🟢 Low"}, {"id": "b", "title": "b", "priority": "Must have"}, {"id": "c", "title": "c", "priority": "P0 - now"}]}`,
		"sequence: c; b <c; a <b", ""},
	{"tags.json", `{"other": {"tasks": [{"id": 9, "title": "z"}]}, "master": {"tasks": [{"id": 1, "title": "a", "status": "review", "subtasks": [{"id": 1, "title": "part"}]},
		{"id": 2, "title": "b", "status": "pending", "dependencies": ["1.1"]}]}}`, "parallel: 1; 2 <1", "title: part"},
	{"groups.yaml", "tasks:\n  - {title: a, parallel_group: 1}\n  - title: b\n    parallel_group: 2\n  - title: c\n    parallel_group: 1\n", "sequence: a; c; b <a,c", ""},
	{"colon.md", "---\nid: task-1\ntitle: Fix: the cart\nstatus: 'To Do'\nassignee: [@me]\ndependencies: [task-0]\n---\n## Acceptance Criteria\n- [ ] #1 works\n", "parallel: task-1", "#1 works"},
	{"epics.jsonl", `{"id":"e","title":"e","issue_type":"epic","dependencies":[{"depends_on_id":"a","type":"blocks"}]}
{"id":"a","title":"a","dependencies":[{"depends_on_id":"e","type":"parent-child"}]}
{"id":"b","title":"b","dependencies":[{"depends_on_id":"e","type":"parent-child"}]}
{"id":"c","title":"c","defer_until":"2001-01-01T00:00:00Z","dependencies":[{"depends_on_id":"e","type":"blocks"}]}
{"id":"g","title":"g","issue_type":"gate"}
{"id":"d","title":"d","dependencies":[{"depends_on_id":"g","type":"blocks"}]}`, "parallel: a; b; c <a,b; d blocked", ""},
}

func TestShapesAreReadAndMarkedInEverySaving(t *testing.T) {
	for _, s := range shapes {
		content := cmp.Or(s.content, testkit.Read("testdata/shapes/"+s.name))
		for _, saving := range []string{"as is", "BOM", "CRLF", "CR", "blank lines", "UTF-16LE"} {
			t.Run(s.name+"/"+saving, func(t *testing.T) {
				source := write(t, filepath.Base(s.name), savings[saving](content))
				list := mustLoad(t, source)
				if got := outline(list); got != s.want {
					t.Fatalf("got  %s\nwant %s", got, s.want)
				}
				if !slices.ContainsFunc(list.Tasks, func(task Task) bool { return strings.Contains(task.Description, s.told) }) {
					t.Errorf("no task is told %q: %+v", s.told, list.Tasks)
				}
				if saving != "BOM" && saving != "blank lines" {
					expectEachMarkToChangeOneTask(t, source, list)
				}
			})
		}
	}
}

func expectEachMarkToChangeOneTask(t *testing.T, source string, list *List) {
	t.Helper()
	done := map[string]bool{}
	for _, task := range list.Tasks {
		done[task.ID] = task.Status == Done
	}
	for _, task := range slices.Backward(list.Tasks) {
		if err := MarkDone(source, task.ID, task.Title); err != nil {
			t.Fatal(err)
		}
		done[task.ID] = true
		got := map[string]bool{}
		for _, after := range mustLoad(t, source).Tasks {
			got[after.ID] = after.Status == Done
		}
		if !maps.Equal(got, done) {
			t.Fatalf("after %s: got %v, want %v in %q", task.ID, got, done, testkit.Read(source))
		}
	}
}

func TestWriteBackChangesOnlyMarks(t *testing.T) {
	for before, after := range map[string]string{
		"### Task 1: a\n- [ ] b\n- [-] c\n- [ ] ~~d~~\n## Notes\n- [ ] e\n": "### Task 1: a\n- [x] b\n- [x] c\n- [ ] ~~d~~\n## Notes\n- [ ] e\n",
		"### Task 1: a\n\nText.\n":                                                "### Task 1: a\n\n**Status:** Done\n\nText.\n",
		"### Task 1: a (TODO)\n":                                                  "### Task 1: a (DONE)\n",
		"---\nid: 1\nstatus: \"To Do\" # soon\n---\n":                             "---\nid: 1\nstatus: \"Done\" # soon\n---\n",
		"tasks:\n  - id: 1\n    title: é\n    completed: no # soon\n":             "tasks:\n  - id: 1\n    title: é\n    completed: true # soon\n",
		`[{"id":1,"title":"a","status":"todo"},{"title":"b","status":"shipped"}]`: `[{"id":1,"title":"a","status":"shipped"},{"title":"b","status":"shipped"}]`,
		`[{"id":1,"title":"a","passes":false,"status":"open"}]`:                   `[{"id":1,"title":"a","passes":true,"status":"done"}]`,
	} {
		source := write(t, "tasks", before)
		mark(t, source, "1")
		if got := testkit.Read(source); got != after {
			t.Errorf("got  %q\nwant %q", got, after)
		}
	}
}

// The ids are those under which the first release stored the pipelines of these boxes.
func TestIDsMadeFromWordsStayKnown(t *testing.T) {
	for _, c := range []struct{ file, id, task, ticked string }{
		{"spec-kit.md", "t002-p-us1-add-the-loan-model-54b71f", "T002", "[x] T002"},
		{"stories.md", "lint-passes-4ceef2", "US-001", "[x] Lint passes"},
		{"not-work.md", "none-2b5781", "", "[x] None"},
	} {
		source := write(t, c.file, testkit.Read("testdata/shapes/"+c.file))
		if task, _ := mustLoad(t, source).Find(c.id); task.ID != c.task {
			t.Errorf("%s finds %q, want %q", c.id, task.ID, c.task)
		}
		mark(t, source, c.id)
		if got := testkit.Read(source); !strings.Contains(got, c.ticked) || strings.Count(got, "[x]") != 1 {
			t.Errorf("marking %s gives %q", c.id, got)
		}
	}
}

func TestWhatIsLeftOutHasItsReason(t *testing.T) {
	var got []string
	for _, o := range mustLoad(t, "testdata/shapes/not-work.md").LeftOut {
		got = append(got, fmt.Sprint(o.Line, " ", o.Why))
	}
	if want := []string{"3 it is struck out", "6 it is a placeholder", "9 it is a criterion"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	list := mustLoad(t, write(t, "prd.json", `[{"id": 1, "title": "a", "passes": false, "status": "done"}]`))
	if len(list.LeftOut) != 1 || !list.LeftOut[0].Doubtful || list.Tasks[0].Status != Open {
		t.Errorf("two statuses that disagree give %+v", list)
	}
}

func TestReorder(t *testing.T) {
	list := mustLoad(t, write(t, "a.md", "- [ ] A-1: a\n  Depends: A-3\n- [ ] A-2: b\n- [ ] A-3: c\n"))
	for order, want := range map[Order]string{Sequence: "sequence: A-3; A-1 <A-3; A-2 <A-1", Parallel: "parallel: A-1 <A-3; A-2; A-3"} {
		if err := list.Reorder(order); err != nil || outline(list) != want {
			t.Errorf("got %s and %v, want %s", outline(list), err, want)
		}
	}
	if err := list.Reorder("sequense"); err == nil || !strings.Contains(err.Error(), `"sequence"`) {
		t.Errorf("a misspelled order gives %v", err)
	}
}

func TestAnEditInPlaceBetweenTwoMarksIsKept(t *testing.T) {
	source := write(t, "a.md", "- [ ] A-1: a\n- [ ] A-2: b\n")
	mark(t, source, "A-1")
	testkit.Write(t, source, "- [ ] A-2: b\n- [x] A-1: a\n")
	mark(t, source, "A-2")
	if got := testkit.Read(source); got != "- [x] A-2: b\n- [x] A-1: a\n" {
		t.Errorf("got %q", got)
	}
}

func TestABacklogFolderHasItsTasksAndSubtasks(t *testing.T) {
	dir := t.TempDir()
	for name, front := range map[string]string{
		"tasks/task-1.md": "id: task-1\nstatus: To Do", "tasks/task-1.1.md": "id: task-1.1\nstatus: To Do\nparent_task_id: task-1\ndependencies: [task-0]",
		"completed/task-0.md": "id: TASK-0\nstatus: Done", "drafts/task-7.md": "id: task-7\nstatus: Draft", "config.yml": "",
	} {
		testkit.Write(t, filepath.Join(dir, name), "---\n"+front+"\n---\n")
	}
	if got, want := outline(mustLoad(t, dir)), "parallel: TASK-0 done; task-1.1 <TASK-0; task-1 <task-1.1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALoopsPlans(t *testing.T) {
	prompt := write(t, "PROMPT.md", "Read README.md and @fix_plan.md.\nTick WORK.md as you go.\n- [ ] a\n- [x] b\n- [ ] None\n```\n- [ ] c\n```\n")
	if got, want := PlansNamedIn(prompt), []string{"@fix_plan.md", "WORK.md", "fix_plan.md"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := slices.Concat(Unticked(prompt), Unticked("testdata/shapes/status.json")); !slices.Equal(got, []string{"a", "Add rooms"}) {
		t.Errorf("got %q", got)
	}
}
