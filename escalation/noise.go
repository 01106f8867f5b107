package escalation

import (
	"regexp"
	"strings"
)

var escapeCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))`)

// noise matches what differs between two runs that fail for one cause. Plain
// numbers are kept: "got 3" and "got 4" are different errors.
var noise = regexp.MustCompile(strings.Join([]string{
	`\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z| ?[-+]\d\d:?\d\d)?`, // date and time
	`\b\d\d:\d\d:\d\d([.,]\d+)?\b`,                                  // time of day
	`\b1[5-9]\d{8}(\d{3}){0,3}(\.\d+)?\b`,                           // Unix time
	`\b(\d+h)?(\d+m)?\d+(\.\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b`, // duration
	`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,                 // UUID
	`\b0x[0-9a-fA-F]{8,}\b`,                                         // memory address
	`(?i:\bpid)[ :=]+\d+`,                                           // process id
	`(/var/folders/[^/\s]+/[^/\s]+/T|/tmp)/[^/\s:'"]+`,              // scratch folder
	`(\blocalhost|\b127\.0\.0\.1|\[::1\]):[3-6]\d{4}\b`,             // ephemeral port
}, "|"))

// visible returns what a terminal would leave of a line: no escape codes, and
// only the last of its carriage-return overwrites.
func visible(line string) string {
	if strings.Contains(line, "\x1b") {
		line = escapeCodes.ReplaceAllString(line, "")
	}
	line = strings.TrimRight(line, " \t\r")
	return strings.ToValidUTF8(line[strings.LastIndexByte(line, '\r')+1:], "\uFFFD")
}

func denoise(s string) string {
	// Most lines of a long output can skip the pattern, which is slow.
	if strings.ContainsAny(s, "0123456789/") {
		s = noise.ReplaceAllString(s, "_")
	}
	return strings.Join(strings.Fields(s), " ")
}
