package tasks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// sample is a source in testdata, and how marking one of its tasks changes one of its files.
type sample struct {
	source, file  string
	tasks         []Task
	id, old, done string
}

var samples = []sample{
	{"prd.json", "prd.json", []Task{
		{ID: "US-1", Title: "Schema", Priority: 1, Status: Done},
		{
			ID: "US-2", Title: "Café menu 🍰", Priority: 2, Status: Open, Depends: []string{"US-1"},
			Description: "List the menu.\n\n## Acceptance criteria\n\n- Sorted by name\n- Shows prices\n\n## Notes\n\nPrices are in cents.",
		},
	}, "US-2", "false", "true"},
	{"checklist.md", "checklist.md", []Task{
		{ID: "T-1", Title: "Schema", Description: "Part of: Café 🍰", Priority: 1, Status: Done},
		{
			ID: "T-2", Title: "List the menu", Priority: 1, Status: Open, Depends: []string{"T-1"}, Touches: []string{"menu/*.go"},
			Description: "Part of: Café 🍰\n\n- [ ] Sorted by name\n\n```\n- [ ] not a task\n```",
		},
		{ID: "add-the-opening-hours-4d942e", Title: "Add the opening hours", Description: "Part of: Site > Footer", Priority: 1, Status: Open},
	}, "T-2", "[ ] T-2", "[x] T-2"},
	{"folder", "folder/T-10-menu.md", []Task{
		{ID: "T-2", Title: "Schema", Priority: 1, Status: Done},
		{
			ID: "T-10", Title: "Café menu 🍰", Priority: 1, Status: Open, Depends: []string{"T-2"}, PRDReference: "§3.2",
			Touches: []string{"menu/*.{go,sql}", "web/menu.html"}, Roles: []string{"Engineer", "UX designer"}, Hints: "Prices are in cents.",
			Description: "List the menu.\n\n```\n# T-11: not a task\n- **Status**: DONE\n```\n\n## Acceptance criteria\n\nSorted by name.",
		},
	}, "T-10", "TODO", "DONE"},
	{"bd-export.jsonl", "bd-export.jsonl", []Task{
		{ID: "demo-o4l", Title: "Design schema", Description: "Tables for users", Priority: 1, Status: Open},
		{ID: "demo-azy", Title: "QA CRUD", Priority: 2, Status: Done},
		{ID: "demo-nry", Title: "Build API", Description: "CRUD endpoints", Priority: 2, Status: Open, Depends: []string{"demo-o4l"}},
	}, "demo-nry", `endpoints","status":"open"`, `endpoints","status":"closed"`},
}

// savings are ways in which editors store the same text.
var savings = map[string]func(string) string{
	"as is":           func(s string) string { return s },
	"BOM":             func(s string) string { return "\uFEFF" + s },
	"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"no-break spaces": func(s string) string { return strings.ReplaceAll(s, "- ", "-\u00a0") },
	"blank lines":     func(s string) string { return "\n\n" + s + "\n\n" },
	"UTF-16LE":        func(s string) string { return utf16Of(unicode.LittleEndian, strings.ReplaceAll(s, "\n", "\r\n")) },
	"UTF-16BE":        func(s string) string { return utf16Of(unicode.BigEndian, s) },
}

func utf16Of(order unicode.Endianness, s string) string {
	out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return out
}

// install copies the sample with its file's text changed, and returns the paths of both.
func (s sample) install(t *testing.T, change func(string) string) (source, file string) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	file = filepath.Join(dir, s.file)
	testkit.Write(t, file, change(testkit.Read(file)))
	return filepath.Join(dir, s.source), file
}

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	testkit.Write(t, path, content)
	return path
}

func load(t *testing.T, source string) []Task {
	t.Helper()
	list, err := Load(source)
	if err != nil {
		t.Fatal(err)
	}
	return list.Tasks
}

func expectTasks(t *testing.T, source string, want []Task) {
	t.Helper()
	if diff := cmp.Diff(want, load(t, source), cmpopts.IgnoreFields(Task{}, "File", "Line", "Parts")); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestEverySavingGivesTheSameTasks(t *testing.T) {
	for _, s := range samples {
		for name, save := range savings {
			t.Run(s.source+"/"+name, func(t *testing.T) {
				source, _ := s.install(t, save)
				expectTasks(t, source, s.tasks)
			})
		}
	}
}

func TestEverySpellingGivesTheSameTasks(t *testing.T) {
	prd, checklist, folder, export := samples[0], samples[1], samples[2], samples[3]
	for name, c := range map[string]struct {
		sample
		pattern, with string
	}{
		"star bullets":        {checklist, `(?m)^- (\[.\] T|Foot)`, "* $1"},
		"capital X":           {checklist, `\[x\]`, "[X]"},
		"box without a space": {checklist, `\[ \] T-2`, "[] T-2"},
		"bold ids":            {checklist, `(T-\d): `, "**$1:** "},
		"bracketed ids":       {checklist, `(T-\d): `, "[$1] "},
		"checklist title":     {checklist, `^`, "# Plan\n\nStatus: draft\n\n"},
		"front matter":        {checklist, `^`, "---\ntitle: Plan\ntags:\n  - a\n---\n"},
		"task title":          {folder, `^`, "# Q3: the plan\n\n"},
		"underlined heading":  {folder, `^# (.*)`, "$1\n====="},
		"dash after the id":   {folder, `T-10:`, "T-10 —"},
		"id in the name only": {folder, `T-10: `, ""},
		"letter case":         {folder, `Status\*\*: TODO\n- \*\*Depends\*\*: T`, "status**: To Do\n* **DEPENDS ON**: t"},
		"colon in the bold":   {folder, `(Depends|Roles|Touches)\*\*:`, "$1:**"},
		"no bullets":          {folder, `(?m)^- (\*\*(Status\*\*: T|[DPTR]))`, "$1"},
		"nested values":       {folder, `Engineer, UX`, "\n  - Engineer\n  - UX"},
		"linked dependency":   {folder, `T-2`, "[T-2](T-2-schema.md) (the tables)"},
		"metadata section":    {folder, `🍰\n`, "🍰\n## Metadata\n"},
		"key case":            {prd, `userStories`, "user_stories"},
		"quoted values":       {prd, `: (\d|true|false),`, `: "$1",`},
		"one dependency":      {prd, `\["US-1"\]`, `"us-1", // the schema`},
		"one line":            {prd, `\n`, ""},
		"other records":       {export, `^`, `{"_type":"memory","id":"m","key":"k"}` + "\n" + `{"version":1}` + "\n"},
		"older export":        {export, `"_type":"issue",`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			source, _ := c.install(t, func(s string) string {
				changed := regexp.MustCompile(c.pattern).ReplaceAllString(s, c.with)
				if changed == s {
					t.Fatal("the pattern changes nothing")
				}
				return changed
			})
			expectTasks(t, source, c.tasks)
		})
	}
}

func TestContentDecidesTheFormat(t *testing.T) {
	for _, s := range []sample{samples[0], samples[1], samples[3]} {
		for _, name := range []string{"TODO", "tasks.md"} {
			expectTasks(t, write(t, name, testkit.Read("testdata/"+s.file)), s.tasks)
		}
	}
	expectTasks(t, write(t, "plan.md", "# Plan\n## A\n### T-1: a\n- Status: DONE\n- [ ] x\n## B\n### T-2: b\n- Status: Blocked (no key)\n"), []Task{
		{ID: "T-1", Title: "a", Description: "- [ ] x", Priority: 1, Status: Done},
		{ID: "T-2", Title: "b", Priority: 1, Status: Blocked, Depends: []string{"T-1"}},
	})
}

func TestNumericIDsAndPriorities(t *testing.T) {
	expectTasks(t, write(t, "prd.json", `{"userStories": [{"id": 1, "title": "a"},
		{"id": 4.10, "title": "b", "priority": 10, "dependsOn": [1, "1"]}, {"id": 3, "title": "c", "priority": 1.5},
		{"id": 2, "title": "d", "priority": "P10", "passes": true, "dependsOn": [99]}]}`), []Task{
		{ID: "3", Title: "c", Priority: 1, Status: Open},
		{ID: "4.10", Title: "b", Priority: 2, Status: Open, Depends: []string{"1"}},
		{ID: "2", Title: "d", Priority: 2, Status: Done},
		{ID: "1", Title: "a", Priority: 3, Status: Open},
	})
}

func TestTrackerDependencies(t *testing.T) {
	expectTasks(t, write(t, "issues.jsonl", `{"id":"e","title":"e","priority":1,"issue_type":"epic"}
{"id":"a","title":"a","priority":0,"status":"in_progress","dependencies":[{"depends_on_id":"e","type":"parent-child"},{"depends_on_id":"b","type":"related"}]}
{"id":"b","title":"b","priority":1,"dependencies":[{"depends_on_id":"external:x:y","type":"blocks"}]}`), []Task{
		{ID: "a", Title: "a", Description: "Part of: e", Priority: 1, Status: Open},
		{ID: "b", Title: "b", Priority: 2, Status: Blocked},
	})
}

func TestChecklistIDsSurviveChangesToOtherItems(t *testing.T) {
	const item = "## API\n- [ ] Write tests\n"
	want := load(t, write(t, "a.md", item))[0].ID
	for _, content := range []string{
		"## UI\n- [ ] Write tests\n" + item, "# Plan\n- [x] Write tests!\n- [ ] 写测试\n- [ ] 写文档\n" + item, "## API\n1. [x] First\n2. [X] Write  tests\n",
	} {
		if got := load(t, write(t, "a.md", content)); got[len(got)-1].ID != want {
			t.Errorf("%q gives %q, want %q", content, got[len(got)-1].ID, want)
		}
	}
}

func TestChecklistTellsTasksFromOtherBullets(t *testing.T) {
	got := load(t, write(t, "a.md", "# API\n- [x](http://a.invalid)\n- [1] a source\n- [ ] Note: at 10:30\n\nProse.\n# UI\n> - [ ] 10:30 call\n"))
	if len(got) != 2 || got[0].Title != "Note: at 10:30" || got[0].Description != "Part of: API" || got[1].Title != "10:30 call" || got[1].Line != 8 {
		t.Errorf("got %+v", got)
	}
}

func TestBadSourcesAreRefusedWithFileAndLine(t *testing.T) {
	stories := func(s string) string { return "{\"userStories\": [\n" + s + "]}" }
	for _, c := range []struct{ name, content, want string }{
		{"prd.json", "", "prd.json:1: no task found: the file is empty"},
		{"prd.json", "{\"userStories\": [\n{\"id\": 1,", "prd.json:2: invalid JSON: it ends too early"},
		{"prd.json", "{\n\"userStory\": []}", `prd.json:2: no "userStories" found; is "userStory" meant`},
		{"prd.json", stories(""), "prd.json:1: no task found"},
		{"prd.json", stories(`"a"`), "prd.json:2: a story must be an object"},
		{"prd.json", stories(`{"id": "a"}`), `prd.json:2: this task has no "title"`},
		{"prd.json", stories(`{"id": 1, "title": "a", "passes": "maybe"}`), `prd.json:2: unknown status "maybe"`},
		{"prd.json", stories(`{"id": 1, "title": "a", "passes": true, "passes": false}`), `prd.json:2: "passes" is given twice`},
		{"prd.json", stories(`{"id": 1, "title": "a", "dependOn": [2]}`), `prd.json:2: unknown key "dependOn"; did you mean "dependsOn"?`},
		{"prd.json", stories(`{"id": 1, "title": "a", "priority": "soon"}`), `prd.json:2: unknown priority "soon"`},
		{"prd.json", stories("{\"id\": 1, \"title\": \"a\"},\n{\"id\": \"1\", \"title\": \"b\"}"), `prd.json:3: duplicate task id "1"`},
		{"tasks.yaml", "task:\n  - id: 1\n", `tasks.yaml:2: no "userStories" found; is "task" meant`},
		{"a.jsonl", "{\"id\":\"a\",\"title\":\"a\",\"status\":\"closed\"}\n{\"id\":\"b\",\"ti", "a.jsonl:2: invalid JSON: it ends too early"},
		{"a.jsonl", `{"id":"a","title":"a","status":"opne"}`, `a.jsonl:1: unknown status "opne"; did you mean "open"?`},
		{"a.jsonl", `{"_type":"memory"}`, "a.jsonl:1: no task found"},
		{"a.md", "```\n- [ ] a\n```\n", "a.md:1: no task found"},
		{"a.md", "- [x] a\n- [", "a.md:2: this item has no text"},
		{"a.md", "- [x] a\n• [ ] b", "a.md:2: this box is not a list item"},
		{"a.md", "- [x] a\n\n<details>\n- [ ] b", "a.md:4: this box is not a list item"},
		{"a.md", "- [x] a\n\n```sh\nmake\n\n- [ ] b\n", "a.md:3: this code fence is never closed"},
		{"a.md", "- [x] a\n\n<!-- note\n\n- [ ] b\n", "a.md:3: this comment is never closed"},
		{"a.md", "- [ ] a\n\n\x1b[1m- [ ] b", "a.md:3: a terminal's colour code"},
		{"a.md", "- [ ]: a", "a.md:1: a colon follows this box"},
		{"a.md", "- [x] a\n- [?] b", `a.md:2: unknown status "[?]"`},
		{"a.md", "- [x] a\n- [ ] a", "a.md:2: duplicate of the item on line 1"},
		{"a.md", "- [x] a\n- [ ] caf\xe9", "a.md:2: this is not UTF-8"},
		{"a.md", "- [ ] T-1: a\n  Depends: T-11", `a.md:2: task "T-1" depends on unknown task "T-11"`},
		{"a.md", "- [ ] T-1: a\n  - Depends: T-2\n- [ ] T-2: b\n  - Depends: T-1", "a.md:2: dependency cycle: T-1 → T-2 → T-1"},
		{"a.md", "# T-1: a\n- Status: DONE\n# T-2: b\n- Sta", `a.md:3: task "T-2" has no "- **Status**`},
		{"dir/T-1.md", "# T-1: a\n", `T-1.md:1: task "T-1" has no "- **Status**`},
		{"dir/T-1.md", "# T-", "T-1.md:1: no task in this file"},
		{"dir/T-1.md", "# T-1: a\n- **Status**: DON", `T-1.md:2: unknown status "DON"; did you mean "DONE"?`},
		{"dir/T-1.md", "# T-1: a\n- Status: DONE\n- Status: TODO", `T-1.md:3: task "T-1" has a second Status`},
		{"dir/T-1.md", "# T-1: a\n- Status: TODO\n- Depnds: T-2", `T-1.md:3: unknown field "Depnds"`},
		{"dir/notes.md", "# Notes\n", "dir: no task found"},
	} {
		source := write(t, c.name, c.content)
		if strings.HasPrefix(c.name, "dir/") {
			source = filepath.Dir(source)
		}
		if _, err := Load(source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.content, err, c.want)
		}
	}
}

// A checklist or an export that is cut between two tasks is a valid shorter one.
func TestAFileCutShortIsNeverAllDone(t *testing.T) {
	for _, s := range []sample{samples[0], samples[2], samples[3]} {
		source, file := s.install(t, savings["as is"])
		whole := testkit.Read(file)
		for n := range len(whole) {
			testkit.Write(t, file, whole[:n])
			if list, err := Load(source); err == nil {
				open := false
				for _, task := range list.Tasks {
					open = open || task.Status == Open
				}
				if !open {
					t.Errorf("%q is all done", whole[:n])
				}
			}
		}
	}
}
