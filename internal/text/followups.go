package text

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// followUpLabel matches a heading, a label or a list item that says "follow-up", and what follows it on the line.
	followUpLabel = regexp.MustCompile(`(?i)^\s*([-*+] |\d+[.)] )?[#*_\[(\s]*follow[- ]?ups?(?:[*_\])\s]*:[*_]*\s*(.*)|[*_\])]+\s*(.*)|\s*)$`)
	listItem      = regexp.MustCompile(`^(?:[-*+]|\d+[.)]) +`)
	// otherLabel matches the start of another part of a report.
	otherLabel = regexp.MustCompile(`^(?:#|\*\*[^*]+\*\*:?$|[\pL ]{1,30}:$|\W*(?i:verdict)\W)`)
	nothing    = regexp.MustCompile(`(?i)^\W*(?:none|n/a|nothing)?\W*$`)
)

// FollowUps returns what a report lists under a heading "Follow-ups", or marks as a follow-up.
func FollowUps(report string) (items []string) {
	// Within says that the lines are in such a section, and open that the last item may go on.
	var within, open bool
	for line := range strings.Lines(report) {
		line = strings.TrimRight(line, " \t\r\n")
		switch label := followUpLabel.FindStringSubmatch(line); {
		case label != nil:
			rest := label[2] + label[3]
			items, within, open = append(items, rest), rest == "", rest != ""
		case line == "":
			open = false
		case otherLabel.MatchString(line):
			within, open = false, false
		case open && !listItem.MatchString(line) && (within || line[0] == ' '):
			items[len(items)-1] += " " + strings.TrimSpace(line)
		case within:
			items, open = append(items, listItem.ReplaceAllString(strings.TrimSpace(line), "")), true
		default:
			open = false
		}
	}
	return slices.DeleteFunc(items, nothing.MatchString)
}
