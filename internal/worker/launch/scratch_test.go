package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestJobFindsNoResultOfAnEarlierOneAndLeavesNone(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	h := Host{Store: store.Dir(t.TempDir())}
	for _, forAgent := range []bool{false, true} {
		var s *scratch
		for range 2 { // The first is killed before it can clear up.
			s = h.scratchOf(h.owner("p", "1"))
			file, err := s.resultFile(forAgent)
			if err != nil || isFile(file) {
				t.Fatalf("%s is there already, or has no place: %v", file, err)
			}
			testkit.Write(t, file, "{}")
		}
		h.clear(s, false)
		for _, dir := range []string{os.TempDir(), h.Store.Results()} {
			if left, _ := filepath.Glob(dir + "/*"); len(left) > 0 {
				t.Error("left behind:", left)
			}
		}
	}
}
