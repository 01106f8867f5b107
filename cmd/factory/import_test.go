package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestHistoryMovesToARunningCluster(t *testing.T) {
	t.Parallel()
	files := map[string]string{"done.yaml": "steps: {id: a, run: 'true'}", "waits.yaml": "steps: {id: a, approve: 'Go?'}"}
	backup, local := filepath.Join(t.TempDir(), "backup"), newProject(t, files)
	local.run(0, "run", "done.yaml")
	local.run(3, "run", "waits.yaml")
	local.run(0, "export", backup)

	p := startCluster(t, nil).checkout(files)
	contains(t, "the refusal", p.run(2, "import", backup).stderr.String(), "the cluster has none of its files")
	p.run(0, "import", backup, "--abort-stranded")
	p.expect("the history", p.fields("name state", "status", "--json"), "done completed\nwaits aborted\n")
	p.run(2, "import", backup, "--abort-stranded")
	p.run(0, "run", "done.yaml")

	p.run(0, "export", backup)
	back := newProject(t, nil)
	back.run(0, "import", backup)
	back.expect("the history, moved back", back.fields("id state", "status", "--json"), p.fields("id state", "status", "--json"))
}

func TestHistoryIsNotReplacedUnderARunningFactory(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "steps: {id: a, run: 'echo $$ > pid; until [ -e go ]; do sleep 0.05; done'}"})
	run := p.start("run", "w.yaml")
	p.pid("pid")
	p.run(0, "export", "backup")
	contains(t, "the refusal", p.run(1, "repair").stderr.String(), "another factory command is using")
	p.write("go", "")
	run.exits(0)

	t.Log("what was running when it was exported is run again")
	restored := newProject(t, map[string]string{"go": "", "backup": testkit.Read(p.path("backup"))})
	restored.run(0, "import", "backup")
	restored.run(0, "resume")
	if _, err := os.Stat(restored.path("pid")); err != nil {
		t.Error(err)
	}
}
