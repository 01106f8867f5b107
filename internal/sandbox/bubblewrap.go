package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bubblewrap returns the options of bwrap for a policy.
//
// It is not told to die with its parent, which would kill a stopped process without grace. Its first
// process carries the job's mark like any other, cannot be made to shed it, and takes the rest with it.
func bubblewrap(p *Policy) []string {
	args := []string{"--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}
	if p.Offline {
		args = append(args, "--unshare-net")
	}
	args = append(args, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")

	var sealed []string
	temp := realPath(systemTemp)
	for _, m := range mounts(p.view()) {
		if name, inTemp := strings.CutPrefix(m.path, temp+"/"); inTemp {
			clearWay(p.Temp, name)
		}
		switch {
		case m.access == writable && within(m.path, "/dev"):
			args = append(args, "--dev-bind", m.path, m.path)
		case m.access == writable:
			args = append(args, "--bind", m.path, m.path)
		case m.access == readable:
			args = append(args, "--ro-bind", m.path, m.path)
		case m.path == temp:
			args = append(args, "--bind", p.Temp, temp)
		case isDir(m.path):
			args, sealed = append(args, "--tmpfs", m.path), append(sealed, "--remount-ro", m.path)
		default:
			args = append(args, "--ro-bind", os.DevNull, m.path) // It cannot be opened, since the mount allows no devices.
		}
	}
	return append(append(args, sealed...), "--")
}

// mounts returns the rules that need a mount: those of paths that exist, and that differ from the folder around them or pin it.
func mounts(v view) (needed view) {
	for _, r := range v {
		if _, err := os.Stat(r.path); err == nil && r.access != needed.accessOf(r.path) {
			needed = append(needed, r)
		}
	}
	for _, dir := range needed.pins() {
		needed = append(needed, rule{dir, writable})
	}
	slices.SortFunc(needed, func(a, b rule) int { return strings.Compare(a.path, b.path) })
	return needed
}

// clearWay removes a link that an earlier process has put on the way to a mount point in the private folder.
func clearWay(temp, name string) {
	for part := range strings.SplitSeq(name, "/") {
		temp = filepath.Join(temp, part)
		if isLink(temp) {
			_ = os.Remove(temp) // If it stays, bwrap mounts within the sandbox or fails.
			return
		}
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
