package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// folder is a scratch folder, made by a script.
type folder string

func newFolder(t *testing.T, script string) folder {
	t.Helper()
	dir := realPath(t.TempDir())
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-ec", "mkdir temp; "+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return folder(dir)
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// layered returns a policy with rules within rules, and with links that a process has planted.
func layered(t *testing.T) (*Policy, folder) {
	t.Helper()
	f := newFolder(t, `mkdir -p work/docs/rules work/state/logs work-beside secrets cache elsewhere "odd \" (name)"
		for dir in . work work/docs work/docs/rules work/state work/state/logs work-beside secrets cache elsewhere "odd \" (name)"; do echo x > "$dir/file"; done
		echo x > token; ln -s cache linked; ln -s ../elsewhere work/planted; ln -s ../secrets work/bait; ln -s loop loop`)
	p := &Policy{Temp: f.path("temp")}
	p.Hide(f.path("secrets"), f.path("token"), f.path("work/state"), f.path("missing"), f.path("loop"), "relative")
	p.Write(f.path("work"), f.path("linked"), f.path("work/planted"), f.path(`odd " (name)`))
	p.Read(f.path("work/state/logs"))
	p.Protect(f.path("work/docs/rules"), f.path("work/bait"))
	return p, f
}

// layeredAccess is what that policy allows: r for reading, and w for writing.
var layeredAccess = map[string]string{
	"file": "r", "token": "", "secrets/file": "", "work/file": "rw", "work-beside/file": "r", `odd " (name)/file`: "rw",
	"work/docs/file": "rw", "work/docs/rules/file": "r", "work/state/file": "", "work/state/logs/file": "r",
	"cache/file": "rw", "elsewhere/file": "r", "work/planted/file": "r", "work/bait/file": "",
}

func TestGuardGivesEachPathItsAccess(t *testing.T) {
	p, f := layered(t)
	guard := p.Guard()
	for name, want := range layeredAccess {
		var got string
		if guard(f.path(name), false) == nil {
			got += "r"
		}
		if guard(f.path(name), true) == nil {
			got += "w"
		}
		if got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
	if guard("/proc/self/environ", false) == nil {
		t.Error("the factory's own environment may be read")
	}
}

func confined(t *testing.T, p *Policy, script string, args ...string) string {
	t.Helper()
	bwrap := testkit.Bubblewrap(t)
	tool, err := Find(t.Context(), func(string) string { return filepath.Dir(bwrap) })
	if err != nil {
		t.Fatal(err)
	}
	words := tool.Command(p, append([]string{"/bin/sh", "-c", script, "sh"}, args...)...)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	out, _ := cmd.Output()
	return string(out)
}

func TestBubblewrapAgreesWithTheGuard(t *testing.T) {
	p, f := layered(t)
	for name, want := range layeredAccess {
		if got := confined(t, p, `grep -q x "$1" && printf r; (echo x >> "$1") && printf w`, f.path(name)); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
	if got := confined(t, p, `cd "$1"; mv docs moved || mv state moved || echo pinned`, f.path("work")); got != "pinned\n" {
		t.Error("a folder around a protected one can be moved")
	}
}

// Only the profile's text can be checked away from macOS.
func TestSeatbeltProfilePutsInnerRulesLastAndPathsInParameters(t *testing.T) {
	p, f := layered(t)
	p.Offline = true
	args := seatbelt(p)
	profile := args[len(args)-1]
	if strings.Contains(profile, string(f)) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Fatal(profile)
	}
	for pair := range slices.Chunk(args[:len(args)-2], 2) {
		name, path, _ := strings.Cut(pair[1], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, strings.TrimPrefix(path, string(f)))
	}
	rest := profile
	for _, line := range []string{
		"(deny file-write*)", "(allow file-write* (subpath /work))", "(deny file-write* (subpath /work/docs/rules))",
		"(deny file-read-data (subpath /work/state))", "(allow file-read-data (subpath /work/state/logs))",
		"(deny file-write-unlink (literal /work/docs))", `(deny network-outbound (remote ip "*:*"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line+"\n"); !found {
			t.Fatalf("%s is missing, or out of order, in\n%s", line, profile)
		}
	}
}

func TestReachRevealsOneEntryOfAHiddenFolder(t *testing.T) {
	f := newFolder(t, "mkdir -p hidden/tool/bin hidden/other secrets; ln -s ../secrets hidden/link")
	p := new(Policy)
	p.Hide(f.path("hidden"), f.path("secrets"))
	p.Reach(f.path("hidden/tool/bin"), f.path("hidden"), f.path("hidden/link/bin"), "")
	for name, want := range map[string]bool{"hidden/tool/lib": true, "hidden/other": false, "secrets": false} {
		if got := p.Guard()(f.path(name), false) == nil; got != want {
			t.Errorf("%s can be read: %v", name, got)
		}
	}
}

func TestSettingsThatNoMountCanHoldArePutBack(t *testing.T) {
	f := newFolder(t, "mkdir cli; echo mine > dotfile; ln -s ../dotfile cli/linked.json")
	p := &Policy{Temp: f.path("temp")}
	err := p.Admit(CLI{
		State: []string{f.path("cli")}, Optional: []string{f.path("cli/.env"), f.path("cli/untouched")},
		Settings: []string{f.path("cli/linked.json"), f.path("cli/new.json"), f.path("cli/hooks") + "/"},
	})
	if err != nil {
		t.Fatal(err)
	}
	restore := p.Watch()
	confined(t, p, `cd "$1"; rm linked.json; for file in linked.json new.json hooks/x .env history; do echo theirs > $file; done`, f.path("cli"))
	changes, err := restore()
	if err != nil || len(changes) != 2 {
		t.Errorf("%q, %v", changes, err)
	}
	for name, want := range map[string]string{"linked.json": "mine\n", "new.json": "{}\n", "hooks/x": "", ".env": "", "history": "theirs\n"} {
		if got := testkit.Read(f.path("cli/" + name)); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if kept, _ := filepath.Glob(f.path("cli/*.refused-*")); len(kept) != 2 {
		t.Error("kept:", kept)
	}
}

func TestCachesAreMadeOnlyForProgramsThatAreInstalled(t *testing.T) {
	f := newFolder(t, "mkdir bin home; touch bin/go; chmod +x bin/go")
	env := map[string]string{"HOME": f.path("home"), "PATH": f.path("bin"), "GOCACHE": "off"}
	p := new(Policy)
	p.WriteCaches(func(name string) string { return env[name] })
	made, _ := os.ReadDir(f.path("home"))
	if guard := p.Guard(); len(made) != 1 || guard(f.path("home/go/pkg/mod"), true) != nil || guard(f.path("home/go/bin"), true) == nil {
		t.Error("made:", made)
	}
}

func TestExplain(t *testing.T) {
	f := newFolder(t, "mkdir -p work home/.ssh home/.tool home/.cli; touch home/.ssh/id home/.cli.json")
	p := new(Policy)
	p.Write(f.path("work"))
	p.Hide(f.path("home/.ssh"))
	p.Reserve(f.path("home/state"))
	if err := p.Admit(CLI{State: []string{f.path("home/.cli")}, Private: []string{f.path("home/.cli.json")}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ failure, log, want string }{
		{"/bin/sh: 1: cannot create ~/.tool/state: Read-only file system", "", "add ~/.tool to sandbox.write"},
		{"mkdir: cannot create directory ‘~/.new’: Read-only file system", "", "add ~/.new to sandbox.write"},
		{"go: open ../home/.tool/a: read-only file system.", "", "add ~/.tool to sandbox.write"},
		{"blocked", `{"output":"one\nError: EROFS: read-only file system, open '~/.tool/x'\nthree"}`, "refused a write to ~/.tool/x"},
		{"Read-only file system (os error 30)", "", "add the folder to sandbox.write"},
		{"cat: ~/.ssh/id: No such file or directory", "", `add "!~/.ssh/id" to sandbox.hide`},
		{"git@example.com: Permission denied (publickey).", "", "name it under env"},
		{"API Error: Could not load credentials from any providers", "", `add "!~/.aws"`},
		{"Unable to create '~/state/index.lock': Read-only file system", "", "Only sandbox: off allows that"},
		{"cannot create ~/.config/foo: Read-only file system", "", "add ~/.config/foo to sandbox.write. If it is a file, create it first"},
		{"cannot create ~/.bashrc: Read-only file system", "", "can run outside the sandbox"},
		{"cannot create ~/.ssh/known_hosts: Read-only file system", "", "would let it be read too"},
		// None of these is the sandbox's doing.
		{"cat: ~/.ssh/none: No such file or directory", "", ""},
		{"rm: cannot remove 'build': Device or resource busy", "", ""},
		{"curl: (6) Could not resolve host: example.com", "", ""},
		{"a test fails", "token := os.Getenv(\"GITHUB_TOKEN\")\nEROFS: open '~/.cli.json'\ninstall skills: Read-only file system", ""},
	} {
		expand := strings.NewReplacer("~", f.path("home")).Replace
		got := p.Explain(expand(c.failure), expand(c.log), f.path("work"), func(string) string { return f.path("home") })
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: %q, want %q", c.failure, got, c.want)
		}
	}
}
