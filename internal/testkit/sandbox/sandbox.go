// Package sandbox runs tests of real agent CLIs where they can reach nothing
// but loopback, and see nothing of the user's own environment.
package sandbox

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const (
	// folderVariable names the folder that the CLIs were installed into with npm.
	folderVariable = "RALPH_TEST_CLIS"
	insideVariable = "RALPH_TEST_SANDBOXED"
)

// Run runs the calling test again, with a cleared environment, in namespaces
// that have only a loopback network and that end whatever it leaves behind.
// There it calls test with the folder of the CLIs' executables. Env adds to that environment.
//
// Without such a folder the test is skipped, or fails if CI is set.
func Run(t *testing.T, test func(bin string), env ...string) {
	t.Helper()
	folder := os.Getenv(folderVariable)
	if os.Getenv(insideVariable) != "" {
		if err := raiseLoopback(); err != nil {
			t.Fatal("bring up loopback:", err)
		}
		test(executables())
		return
	}
	if folder == "" || runtime.GOOS != "linux" {
		why := "the real CLIs need Linux, and " + folderVariable + " set to the folder that .ci/install-clis has filled"
		if os.Getenv("CI") != "" {
			t.Fatal(why)
		}
		t.Skip(why)
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if os.Getuid() != 0 {
		args = append(args, "--map-root-user")
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), "unshare", append(args, self, "-test.run="+only, "-test.v", "-test.timeout=5m")...)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "TMPDIR=" + t.TempDir(), folderVariable + "=" + folder, insideVariable + "=1"}
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in the sandbox: %v\n%s", err, out)
	}
}
