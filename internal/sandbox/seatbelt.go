package sandbox

import (
	"fmt"
	"strings"
)

// profileHead allows all but writing, looking at or signalling other processes, and having the system start a program.
const profileHead = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath "/dev"))
(deny process-info* signal)
(allow process-info* signal (target same-sandbox))
(deny appleevent-send lsopen job-creation)
`

// seatbelt returns the options of sandbox-exec for a policy. In a profile the last rule that matches holds.
// Paths go in as parameters, so that none is read as part of the profile.
func seatbelt(p *Policy) (args []string) {
	var profile strings.Builder
	profile.WriteString(profileHead)
	parameter := func(path string) string {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}
	verb := map[bool]string{true: "allow", false: "deny"}
	v := p.view()
	for _, r := range v {
		path, reads := parameter(r.path), verb[r.access >= readable]
		// A hidden folder's metadata stays readable, or no path through it could be resolved.
		fmt.Fprintf(&profile, "(%s file-read-data (subpath %s))\n", reads, path)
		fmt.Fprintf(&profile, "(%s network-outbound (remote unix-socket (subpath %s)))\n", reads, path)
		fmt.Fprintf(&profile, "(%s file-write* (subpath %s))\n", verb[r.access == writable], path)
	}
	for _, dir := range v.pins() {
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal %s))\n", parameter(dir))
	}
	if p.Offline {
		profile.WriteString("(deny network-outbound (remote ip \"*:*\"))\n(allow network-outbound (remote ip \"localhost:*\"))\n")
	}
	return append(args, "-p", profile.String())
}
