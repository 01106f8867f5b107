package tasks

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// TestMain lets the test binary stand in for another factory that marks tasks.
func TestMain(m *testing.M) {
	source := os.Getenv("MARK_DONE_IN")
	if source == "" {
		os.Exit(m.Run())
	}
	for _, id := range os.Args[1:] {
		if err := MarkDone(source, id, ""); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func mark(t *testing.T, source, id string) {
	t.Helper()
	if err := MarkDone(source, id, ""); err != nil {
		t.Fatal(err)
	}
}

func TestMarkDoneChangesOnlyTheStatus(t *testing.T) {
	for _, s := range samples {
		for name, save := range savings {
			t.Run(s.source+"/"+name, func(t *testing.T) {
				source, file := s.install(t, save)
				want := save(strings.Replace(testkit.Read("testdata/"+s.file), s.old, s.done, 1))
				for range 2 {
					mark(t, source, s.id)
					if got := testkit.Read(file); got != want {
						t.Fatalf("got %q\nwant %q", got, want)
					}
				}
			})
		}
	}
}

func TestMarkDoneFollowsTheFilesStyle(t *testing.T) {
	for before, after := range map[string]string{
		"# 1: a\n- Status: `in progress` (Monday)": "# 1: a\n- Status: `done` (Monday)",
		"# 1: a\n**Status:** **Blocked**":          "# 1: a\n**Status:** **Done**",
		"*\t[] 1: a":                               "*\t[x] 1: a",
		"{\"userStories\": [{\r\n\t\"id\": 1,\r\n\t\"title\": \"a\"\r\n}]}": "{\"userStories\": [{\r\n\t\"id\": 1,\r\n\t\"title\": \"a\",\r\n\t\"passes\": true\r\n}]}",
		`{"id":1,"x":{"status":"open"},"title":"a"}`:                        `{"id":1,"x":{"status":"open"},"title":"a","status": "closed"}`,
	} {
		source := write(t, "tasks", before)
		mark(t, source, "1")
		if got := testkit.Read(source); got != after || load(t, source)[0].Status != Done {
			t.Errorf("got %q, want %q", got, after)
		}
	}
}

func TestWriteBackKeepsATaskAddedDuringTheRun(t *testing.T) {
	s := samples[0]
	source, file := s.install(t, savings["as is"])
	load(t, source)
	added := strings.Replace(testkit.Read(file), "[\n", `[{"id": "US-3", "dependsOn": ["US-4"], "size": 1e3, "by": "\u00e9"},`+"\n", 1)
	testkit.Write(t, file, added)
	mark(t, source, s.id)
	if got, want := testkit.Read(file), strings.Replace(added, s.old, s.done, 1); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestMarkDoneKeepsModeAndSymlink(t *testing.T) {
	target, link := write(t, "real.md", "- [ ] 1: a\n"), filepath.Join(t.TempDir(), "link.md")
	if err := errors.Join(os.Chmod(target, 0o666), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	mark(t, link, "1")
	info, _ := os.Stat(target)
	if to, _ := os.Readlink(link); to != target || info.Mode() != 0o666 || testkit.Read(target) != "- [x] 1: a\n" {
		t.Errorf("the link leads to %q; the file has mode %v and holds %q", to, info.Mode(), testkit.Read(target))
	}
}

func TestMarkDoneLeavesAloneWhatItCannotMark(t *testing.T) {
	for content, want := range map[string]string{
		"- [ ] 2: a":                 "has no such task",
		"- [ ] 1: a\n- [ ] 1: b":     "duplicate task id",
		"# 1: a\n- Status: PERHAPS":  "unknown status",
		`{"userStories": [{"id": 1,`: "cut short",
	} {
		source := write(t, "tasks", content)
		if err := MarkDone(source, "1", ""); err == nil || !strings.Contains(err.Error(), want) || testkit.Read(source) != content {
			t.Errorf("%q: got %v and %q, want %s", content, err, testkit.Read(source), want)
		}
	}
}

func TestASaveSinceTheReadIsNotOverwritten(t *testing.T) {
	path := write(t, "a.md", "saved")
	stale := &ledger{d: &document{raw: []byte("read"), text: []byte("read")}, content: []byte("read")}
	err := stale.write(path, []edit{{0, 4, "marked"}})
	if files, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, errChanged) || testkit.Read(path) != "saved" || len(files) != 1 {
		t.Errorf("got %v, %q and %v", err, testkit.Read(path), files)
	}
}

func TestProcessesMarkAtOnce(t *testing.T) {
	const processes, each = 6, 5
	var content strings.Builder
	ids := make([][]string, processes)
	for n := range processes * each {
		fmt.Fprintf(&content, "- [ ] T-%d: a\n", n)
		ids[n%processes] = append(ids[n%processes], fmt.Sprint("T-", n))
	}
	source := write(t, "a.md", content.String())
	results := make(chan error)
	for _, own := range ids {
		cmd := exec.CommandContext(t.Context(), os.Args[0], own...)
		cmd.Env, cmd.Stderr = append(testkit.Env(t), "MARK_DONE_IN="+source), os.Stderr
		go func() { results <- cmd.Run() }()
	}
	for range processes {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	if got := testkit.Read(source); got != strings.ReplaceAll(content.String(), "[ ]", "[x]") {
		t.Errorf("a mark was lost:\n%s", got)
	}
	if files, _ := os.ReadDir(filepath.Dir(source)); len(files) != 1 {
		t.Errorf("files left behind: %v", files)
	}
}

func FuzzMarkingChangesOneTask(f *testing.F) {
	for _, s := range samples {
		f.Add(testkit.Read("testdata/" + s.file))
	}
	f.Add("a\n=\n> 1. [ ]\tb\n>\tHints: c\n-\t-\t[] d\n#\n***\n")
	f.Fuzz(func(t *testing.T, content string) {
		source := write(t, "tasks", content)
		list, err := Load(source)
		if err != nil {
			return
		}
		list.Tasks[0].Status = Done
		mark(t, source, list.Tasks[0].ID)
		expectTasks(t, source, list.Tasks)
	})
}

func TestReopenUndoesMarkDone(t *testing.T) {
	for _, s := range samples {
		for name, save := range savings {
			t.Run(s.source+"/"+name, func(t *testing.T) {
				source, file := s.install(t, save)
				want := testkit.Read(file)
				for _, marked := range []bool{false, true} {
					if marked {
						mark(t, source, s.id)
					}
					if err := Reopen(source, s.id, ""); err != nil {
						t.Fatal(err)
					}
					if got := testkit.Read(file); got != want {
						t.Fatalf("got %q\nwant %q", got, want)
					}
				}
			})
		}
	}
}

func TestReopenLeavesABlockedTaskBlocked(t *testing.T) {
	const content = "# T-1: a\n- Status: BLOCKED\n"
	file := filepath.Join(t.TempDir(), "task.md")
	testkit.Write(t, file, content)
	if err := Reopen(file, "T-1", ""); err != nil || testkit.Read(file) != content {
		t.Errorf("%v: %q", err, testkit.Read(file))
	}
}

func TestAnotherTaskUnderTheSameIDIsNotMarked(t *testing.T) {
	const open = "- [ ] US-1: Let users log in\n"
	source := filepath.Join(t.TempDir(), "tasks.md")
	testkit.Write(t, source, open)
	if err := MarkDone(source, "US-1", "Billing export"); !errors.Is(err, ErrReplaced) || testkit.Read(source) != open {
		t.Errorf("got %v and %q", err, testkit.Read(source))
	}
	if err := MarkDone(source, "US-1", "Let a user log on"); err != nil || testkit.Read(source) == open {
		t.Errorf("a reworded task stays open: %v", err)
	}
}
