package workflows

import (
	"fmt"
	"strings"
	"testing"
)

func TestGitSettingsAndBraces(t *testing.T) {
	const plain = "steps: {id: a, run: x}"
	many := strings.Repeat("{a,b}", 30)
	for _, c := range []struct{ config, workflow, want string }{
		{"{worktrees: ../trees, git: {subject: 'x {{ step }}', max_file_mb: 7, allow: vendor, submodules: no}}", plain, "{../trees x {{step}} 7 [vendor] true}"},
		{"git: {subject: 'x {{title}}'}", plain, `unknown field "title"`},
		{"git: {max_file_mb: 0}", plain, "at least 1"},
		{"{}", "steps: {id: a, run: x, produces: 'x" + many + "'}", "more than 1024 patterns"},
		{"{}", "protect: 'x{y," + many + "}'\n" + plain, "more than 1024 patterns"},
		{"{}", "steps: {id: a, run: x, produces: 'x" + strings.Repeat("{a,b}", 10) + "'}", "{  0 [] false}"},
	} {
		w, err := load(t, c.workflow, c.config, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(w.Git)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %s gives %s, want %s", c.workflow, c.config, got, c.want)
		}
	}
}
