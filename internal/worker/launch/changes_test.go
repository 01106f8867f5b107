package launch

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/proof"
)

func TestAPatchShowsChecksFirstAndNamesWhatItCuts(t *testing.T) {
	var files []filePatch
	for _, f := range []struct {
		name  string
		lines int
	}{{"a.go", 1}, {"big.go", 100}, {"yarn.lock", 1}, {"z_test.go", 2}} {
		files = append(files, filePatch{f.name, "diff " + f.name + "\n@@\n" + strings.Repeat("+line\n", f.lines), proof.RoleOf(f.name, nil)})
	}
	got := showPatches(files, 100)
	want := `(?s)big.go \| \+100 -0.*diff z_test.go.*diff a.go.*only listed: yarn.lock.*did not fit.*: big.go$`
	if !regexp.MustCompile(want).MatchString(got) || strings.Count(got, "diff ") != 2 {
		t.Error(got)
	}
}
