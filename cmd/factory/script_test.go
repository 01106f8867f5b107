package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// TestScripts plays the dialogues in testdata/script. Beside testscript's own
// commands they have:
//
//	exits N PROGRAM ARG...     run it, and expect the exit status N
//	fields 'NAME...' ARG...    run factory ARG..., and print those fields of its JSON
//	until PATTERN 'NAME...' ARG...   repeat that until its output matches
//	await FILE                 wait until the file is not empty
//	gone FILE                  expect the processes whose ids it lists to have ended
//	repo                       make the current folder a git repository, and commit all in it
//	save NAME                  put the first line of the last output in a variable
//	model FILE                 play its turns at $MODEL, and save each request as request-N
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	env := testkit.Env(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, env...)
			e.Setenv("PATH", filepath.Dir(factoryPath())+":"+e.Getenv("PATH"))
			e.Setenv("EXAMPLES", examples)
			// The search for a project's root stops here.
			e.Setenv("HOME", filepath.Dir(e.WorkDir))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "fields": fields, "until": until, "await": await, "gone": gone, "save": save, "repo": repo,
			"model": startModel(t),
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func readFields(ts *testscript.TestScript, args []string) string {
	ts.Check(ts.Exec("factory", args[1:]...))
	out, err := pick(ts.ReadFile("stdout"), strings.Fields(args[0]))
	ts.Check(err)
	return out
}

func fields(ts *testscript.TestScript, _ bool, args []string) {
	out := readFields(ts, args)
	fmt.Fprint(ts.Stdout(), out)
}

func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	if !testkit.Poll(func() bool { return pattern.MatchString(readFields(ts, args[1:])) }) {
		ts.Fatalf("gave up waiting for %s", args[0])
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	if !testkit.Poll(func() bool {
		info, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil && info.Size() > 0
	}) {
		ts.Fatalf("gave up waiting for %s", args[0])
	}
}

func gone(ts *testscript.TestScript, _ bool, args []string) {
	pids := strings.Fields(ts.ReadFile(args[0]))
	if len(pids) == 0 {
		ts.Fatalf("%s lists no process", args[0])
	}
	for _, field := range pids {
		pid, err := strconv.Atoi(field)
		ts.Check(err)
		if testkit.Alive(pid) {
			ts.Fatalf("process %d is still there", pid)
		}
	}
}

func save(ts *testscript.TestScript, _ bool, args []string) {
	line, _, _ := strings.Cut(ts.ReadFile("stdout"), "\n")
	ts.Setenv(args[0], line)
}

func repo(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(ts.Exec("sh", "-ec", commitAll)) }

// commitAll leaves git without an identity.
const commitAll = "git init -qb main; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm start"
