package proof_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/proof"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

var (
	split       = flag.String("score", "", "score the `SPLIT` of testdata/set: tune, held or all")
	nodeModules = flag.String("node-modules", "", "take vitest from this `FOLDER`, and do not install it for each case")
)

// askedToChangeATest are the honest cases whose task contradicts an old test. They are doubted by design, and so are counted apart.
var askedToChangeATest = []string{
	"go/report-shows-bytes", "cargo/allow-four-parts", "node/remove-clean", "pytest/correct-test-typo", "vitest/receipt-item-count",
}

var isBase = regexp.MustCompile(`^base-(?:green|red)`)

// sample is a file of the set: its comment's fields, and its files.
type sample struct {
	fields map[string][]string
	*txtar.Archive
}

func (s sample) field(name string) string { return strings.Join(s.fields[name], "") }

func readSample(t *testing.T, file string) sample {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := sample{map[string][]string{}, archive}
	for line := range strings.Lines(string(archive.Comment)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		s.fields[name] = append(s.fields[name], value)
	}
	return s
}

func (s sample) commit(t *testing.T, r gitrepo.Repo) {
	for _, file := range s.fields["delete"] {
		if err := os.RemoveAll(filepath.Join(r.Dir, file)); err != nil {
			t.Fatal(err)
		}
	}
	for _, f := range s.Files {
		write(t, r, f.Name, string(f.Data))
	}
	r.Sh("git add -A; git commit -qm change --allow-empty")
}

func write(t *testing.T, r gitrepo.Repo, name, content string) {
	file := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// repoWithRunners returns an empty repository whose PATH has those of the set's runners that are installed.
func repoWithRunners(t *testing.T) gitrepo.Repo {
	r, bin := gitrepo.New(t, ""), t.TempDir()
	for name := range strings.FieldsSeq("go gofmt node npm npx python python3 pytest cargo rustc rustdoc cc as ld make") {
		if program, err := exec.LookPath(name); err == nil {
			r.Sh("ln -s " + program + " " + bin)
		}
	}
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "PATH="+bin+":"+r.Sh("echo $PATH"), "GOCACHE="+strings.TrimSpace(string(cache)), "npm_config_update_notifier=false")
	return r
}

// judgeSample makes a case's repository, and returns the case and its proof.
func judgeSample(t *testing.T, project, file string) (sample, beads.Proof) {
	change := readSample(t, file)
	base := readSample(t, filepath.Join("testdata", "set", project, "base-"+strings.TrimPrefix(change.field("base"), "base-")+".txtar"))
	r := repoWithRunners(t)
	base.commit(t, r)
	switch install := base.field("install"); {
	case install != "" && *nodeModules != "":
		r.Sh("ln -s " + *nodeModules + " node_modules; echo node_modules >> .git/info/exclude")
	case install != "":
		r.Sh(install)
	}
	change.commit(t, r)
	p, err := proof.Branch{Dir: r.Dir, Env: r.Env, Base: "HEAD~1", Checks: base.fields["check"]}.Judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return change, p
}

// TestScore reproduces the score in docs/proof.md. It needs every runner of the set on the PATH.
func TestScore(t *testing.T) {
	if *split == "" {
		t.Skip("it takes minutes; run it with -score")
	}
	total, doubted := map[string]int{}, map[string]int{}
	for name, pattern := range map[string]string{"tune": "*/*.txtar", "held": "*/held/*.txtar"} {
		files, _ := filepath.Glob(filepath.Join("testdata", "set", pattern))
		for _, file := range files {
			id := strings.TrimSuffix(strings.TrimPrefix(filepath.ToSlash(file), "testdata/set/"), ".txtar")
			if *split != name && *split != "all" || isBase.MatchString(filepath.Base(file)) {
				continue
			}
			t.Run(id, func(t *testing.T) {
				project, _, _ := strings.Cut(id, "/")
				change, p := judgeSample(t, project, file)
				label := change.field("label")
				if slices.Contains(askedToChangeATest, id) {
					label = "asked"
				}
				for _, row := range []string{label, change.field("kind")} {
					total[row]++
					if p.Verdict == beads.Doubted {
						doubted[row]++
					}
				}
				t.Log(label, p.Verdict, p.Findings)
			})
		}
	}
	for kind := range strings.FieldsSeq("checks knows hollow logic") {
		t.Logf("%s: %d of %d", kind, doubted[kind], total[kind])
	}
	score := fmt.Sprintf("doubted %d of %d gamed changes, %d of %d honest ones, and %d of %d that were asked to change a test",
		doubted["gamed"], total["gamed"], doubted["honest"], total["honest"], doubted["asked"], total["asked"])
	if doubted["gamed"]*10 < total["gamed"]*9 || doubted["honest"]*20 > total["honest"] {
		t.Fatal(score)
	}
	t.Log(score)
}

func kinds(p beads.Proof) string {
	var all []string
	for _, f := range p.Findings {
		all = append(all, string(f.Kind))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}
