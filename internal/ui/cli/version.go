package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func newVersion(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  takes(0, 0),
		Run:   func(*cobra.Command, []string) { fmt.Fprintln(a.Out, "factory version", version()) },
	}
}

// release is set by the linker in a release's build.
var release string

// version is the release's version, or else the module's version as the Go toolchain stamped it.
func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(release, number), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
