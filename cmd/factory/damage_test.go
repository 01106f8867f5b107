package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// linuxTool returns a program's path. Without it the test is skipped, or fails if CI is set.
func linuxTool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil || runtime.GOOS != "linux" {
		if os.Getenv("CI") != "" {
			t.Fatal("this needs Linux and", name)
		}
		t.Skip("this needs Linux and", name)
	}
	return path
}

// streamFile returns the path of one of the files of the journal's stream.
func (p *project) streamFile(name string) string {
	return p.path(".ralph/state/nats/jetstream/$G/streams/RALPH_default/" + name)
}

func TestDamagedJournalIsReportedAndRepaired(t *testing.T) {
	t.Parallel()
	// Each of the three pipelines has seven events, and the middle one's last step is done in its last commit but one.
	lastStep := func(data []byte) int {
		steps := regexp.MustCompile(`"step.done"`).FindAllIndex(data, -1)
		return steps[len(steps)/3*2-1][0]
	}
	for name, c := range map[string]struct {
		file   string
		change func([]byte) []byte
		// said is a pattern for repair's account, left the pipelines after it, and again what resume runs.
		said, left, again string
	}{
		"flipped bit": {
			"msgs/1.blk", func(data []byte) []byte { data[lastStep(data)] ^= 1; return data },
			`Lost: events 13 to 14\.\n(.*\n)?Set back: two .*: b\n`, "one completed\ntwo interrupted\nthree completed\n", "b\n",
		},
		"flipped bit in a length": {
			"msgs/1.blk", func(data []byte) []byte {
				data[bytes.LastIndex(data[:lastStep(data)], []byte("ralph.default.journal"))-20] ^= 1
				return data
			},
			`Lost: events 13 to 14\.\n(.*\n)?Set back: two .*: b\n`, "one completed\ntwo interrupted\nthree completed\n", "b\n",
		},
		"cut off": {
			"msgs/1.blk", func(data []byte) []byte { return data[:lastStep(data)] },
			`Lost: events 13 to 21\.\nForgotten: the pipeline \w+\..*\nSet back: two .*: b\n`, "one completed\ntwo interrupted\n", "b\n",
		},
		"emptied": {
			"msgs/1.blk", func([]byte) []byte { return nil },
			`Lost: events 1 to 21\.\n(Forgotten: .*\n){3}$`, "", "",
		},
		"the stream's description": {
			"meta.inf", func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
			`holds 21 events.*\n$`, "one completed\ntwo completed\nthree completed\n", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const steps = "steps: [{id: a, run: echo a | tee -a ran}, {id: b, run: echo b | tee -a ran}]"
			p := newProject(t, map[string]string{"one.yaml": steps, "two.yaml": steps, "three.yaml": steps})
			for _, workflow := range []string{"one.yaml", "two.yaml", "three.yaml"} {
				p.run(0, "run", workflow)
			}
			file := p.streamFile(c.file)
			testkit.Write(t, file, string(c.change([]byte(testkit.Read(file)))))
			p.write("ran", "")
			for _, args := range [][]string{{"status"}, {"resume"}, {"run", "one.yaml"}, {"export"}} {
				said := p.run(1, args...).stderr.String()
				contains(t, args[0], said, "the journal is damaged")
				contains(t, args[0], said, "factory repair")
			}
			p.expect("what ran on a damaged journal", p.read("ran"), "")

			found := testkit.Read(file)
			if said := p.run(0, "repair").stdout.String(); !regexp.MustCompile(c.said).MatchString(said) {
				t.Errorf("repair said:\n%swant %s", said, c.said)
			}
			copies, _ := filepath.Glob(p.path(".ralph/state/damaged-*/nats/jetstream/*/streams/*/" + c.file))
			if found != "" && (len(copies) != 1 || testkit.Read(copies[0]) != found) {
				t.Errorf("the damaged file is not kept: %v", copies)
			}
			p.expect("pipelines", p.fields("name state", "status", "--json"), c.left)
			p.run(0, "resume")
			p.expect("what ran again", p.read("ran"), c.again)
			p.run(0, "run", "one.yaml")
			contains(t, "a second repair", p.run(0, "repair").stdout.String(), "is whole")
		})
	}
}

// onSmallDisk runs a script with the state in a small file system of its own, at ./disk.
func (p *project) onSmallDisk(t *testing.T, script string) {
	t.Helper()
	env := p.with("RALPH_STATE=disk/state", "FACTORY="+factoryPath(), "MOUNT="+linuxTool(t, "mount"), "UNSHARE="+linuxTool(t, "unshare"))
	p.write("script", "mkdir disk; $MOUNT -t tmpfs -o size=4m none disk\n"+script)
	env.shell("$UNSHARE --mount --map-root-user sh -ex script")
}

func TestFullDiskStopsTheRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	// The second step's output does not fit in what is left of the journal's last page.
	p := newProject(t, map[string]string{"w.yaml": `steps:
  - {id: a, run: echo a >> ran}
  - {id: fill, run: 'echo fill >> ran; [ -e again ] || cat /dev/zero > disk/filler || yes | head -c 20000'}
  - {id: z, run: echo z >> ran}`})
	p.onSmallDisk(t, `
$FACTORY run w.yaml 2> midway || echo $? >> statuses
$FACTORY run w.yaml 2> later || echo $? >> statuses
rm disk/filler; touch again
$FACTORY resume`)
	p.expect("exit statuses", p.read("statuses"), "1\n1\n")
	contains(t, "the first error", p.read("midway"), "the journal cannot be written")
	for _, said := range []string{"midway", "later"} {
		contains(t, "the error "+said, p.read(said), "The disk is full")
	}
	p.expect("steps", p.read("ran"), "a\nfill\nfill\nz\n")
}

func TestReadOnlyStateFolderIsSaidAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "steps: [{id: a, approve: 'Go?'}, {id: b, run: echo b >> ran}]"})
	p.onSmallDisk(t, `
$FACTORY run w.yaml || [ $? = 3 ]
$MOUNT -o remount,bind,ro disk
for command in 'answer w approve' 'run w.yaml' repair; do $FACTORY $command 2>> said || echo $? >> statuses; done
$MOUNT -o remount,bind,rw disk
$FACTORY answer w approve
$FACTORY resume`)
	p.expect("exit statuses", p.read("statuses"), "1\n1\n1\n")
	if said := p.read("said"); len(regexp.MustCompile(`disk/state.*: read-only file system`).FindAllString(said, -1)) != 3 {
		t.Error("not every error names the folder and the cause:\n", said)
	}
	p.expect("steps", p.read("ran"), "b\n")
}

func TestLaterStoreIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "steps: {id: a, run: 'true'}"})
	p.run(0, "run", "w.yaml")
	p.run(0, "export", "backup")
	p.write(".ralph/state/format", "99\n")
	const list = `find .ralph/state | sort; find .ralph/state -type f -exec cat {} +; find .ralph/state -newer .ralph/state/format`
	before := p.shell(list)
	for _, args := range [][]string{{"status"}, {"run", "w.yaml"}, {"repair"}, {"export"}, {"import", "backup"}, {"gc"}} {
		contains(t, args[0], p.run(1, args...).stderr.String(), "has format 99")
	}
	if p.shell(list) != before {
		t.Error("the store was changed")
	}
}

func TestNothingIsReportedBeforeItIsSynced(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": "steps: [{id: a, approve: 'Go?'}, {id: b, run: 'true'}, {id: c, approve: 'Again?'}]"})
	strace := linuxTool(t, "strace")
	for _, c := range []struct{ command, event, report string }{
		{"run w.yaml", "approval.asked", "Go?"},
		{"answer w approve", "ask.answered", "resume"},
		{"resume", "approval.asked", "Again?"},
		{"pause w", "pipeline.paused", "Paused"},
		{"cancel w", "pipeline.aborted", "Cancelled"},
	} {
		// With -z a call is listed once it has succeeded. The slow sync gives an early report time to overtake it.
		p.shell(strace + " -fzy -s 65536 -o trace --seccomp-bpf -e trace=write,pwrite64,fsync,fdatasync -e inject=fsync,fdatasync:delay_enter=50ms " +
			factoryPath() + " " + c.command + " > out 2>&1 || [ $? = 3 ]")
		calls := strings.Split(p.read("trace"), "\n")
		first := func(from int, parts ...string) int {
			i := slices.IndexFunc(calls[from:], func(call string) bool {
				return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(call, part) })
			})
			if i < 0 {
				t.Fatalf("%s made no call with %q:\n%s", c.command, parts, p.read("out"))
			}
			return from + i
		}
		written := first(0, "write", ".blk>", c.event)
		if reported, synced := first(0, "write(", "/out>", c.report), first(written, "sync(", ".blk>"); reported < synced {
			t.Errorf("%s reported before its event was synced:\n%s", c.command, calls[reported])
		}
	}
}
