package escalation

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var transcripts = flag.String("transcripts", "", "the `folder` of the published transcripts that TestRealRetries scores")

// TestRealRetries scores consecutive attempts by real agents. Their output is not ours to keep, so only the labels are here.
func TestRealRetries(t *testing.T) {
	if *transcripts == "" {
		t.Skip("docs/same-error.md says where to get the transcripts")
	}
	labels, err := os.ReadFile(filepath.Join("testdata", "retries.txt"))
	if err != nil {
		t.Fatal(err)
	}
	sets := map[string][]pair{}
	for _, m := range regexp.MustCompile(`(?m)^(\w+) ((\S+)/(\d+)/(lint)?(\d+)) (\w+)$`).FindAllStringSubmatch(string(labels), -1) {
		chat, err := os.ReadFile(filepath.Join(*transcripts, m[3]+".md"))
		if err != nil {
			t.Fatal(err)
		}
		session, _ := strconv.Atoi(m[4])
		run, _ := strconv.Atoi(m[6])
		runs, lints := readSession(strings.Split(string(chat), "# aider chat started at")[session], m[3])
		if m[5] != "" {
			runs = lints
		}
		sets[m[1]] = append(sets[m[1]], pair{ID: m[2], Why: m[7], Same: m[7] == "same", A: runs[run-1], B: runs[run]})
	}
	t.Run("tuning", func(t *testing.T) { score(t, sets["tuning"], 6, 0) })
	t.Run("unseen", func(t *testing.T) { score(t, sets["unseen"], 4, 0) })
}

// readSession returns what the tests and the linter printed in one session of a task's transcript.
func readSession(session, task string) (tests, lints []recording) {
	owner, _, _ := strings.Cut(task, "__")
	var printed []string
	for line := range strings.SplitSeq(strings.ReplaceAll(session, "\r\n", "\n"), "\n") {
		if quoted, ok := strings.CutPrefix(line, ">"); ok {
			line = strings.TrimPrefix(quoted, " ")
		}
		line = strings.TrimSuffix(line, "  ")
		_, code, ended := strings.Cut(line, "Return Code: ")
		switch harness := strings.HasPrefix(line, "["+owner); {
		case harness && ended:
			exit, _ := strconv.Atoi(strings.TrimSpace(code))
			tests = append(tests, recording{strings.Join(printed, "\n"), exit})
		case harness, strings.HasPrefix(line, "Applied edit to"):
			printed = nil
		case strings.HasPrefix(line, "Attempt to fix lint"):
			lints = append(lints, recording{strings.Join(printed, "\n"), 1})
		default:
			printed = append(printed, line)
		}
	}
	return tests, lints
}
