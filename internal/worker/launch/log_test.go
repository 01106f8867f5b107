package launch

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var logNotices = regexp.MustCompile(`\n--- the log is full.*\n(?:--- (\d+) bytes are left out here\n)?`)

func TestLogKeepsBothEndsAndOnlyGrows(t *testing.T) {
	const keep = 200
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		log := &jobLog{path: filepath.Join(dir, "log"), keep: keep}
		var all, stored string
		look := func() {
			now, err := os.ReadFile(log.path)
			if err != nil || !strings.HasPrefix(string(now), stored) {
				t.Fatalf("the file was %q, and is %q: %v", stored, now, err)
			}
			stored = string(now)
		}
		for i, width := range rapid.SliceOfN(rapid.IntRange(0, 3*keep), 1, 30).Draw(t, "lines") {
			from, line := log.size(), fmt.Sprintf("%0*d\n", width, i)
			log.write([]byte(line))
			all += line
			look()
			back, err := io.ReadAll(log.since(from))
			if err != nil || len(line) < keep/2 && string(back) != line || !strings.HasSuffix(string(back), line[max(0, len(line)-keep/2):]) {
				t.Fatalf("read back %q for %q: %v", back, line, err)
			}
		}
		if err := log.close(); err != nil {
			t.Fatal(err)
		}
		look()

		notice := logNotices.FindStringSubmatch(stored)
		if notice == nil {
			if stored != all || len(all) > keep {
				t.Fatalf("stored %q of %q", stored, all)
			}
			return
		}
		head, tail, _ := strings.Cut(stored, notice[0])
		omitted, _ := strconv.Atoi(notice[1])
		if max(len(head), len(tail)) > keep || !strings.HasPrefix(all, head) || all[len(head)+omitted:] != tail || omitted > 0 && len(tail) < keep/2 {
			t.Fatalf("stored %q of %q", stored, all)
		}
	})
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}
