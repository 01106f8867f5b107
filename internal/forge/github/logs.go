package github

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/forge"
)

// escapesFlag has gh print a log that has colour codes. Before 2.97 it does so anyway, and does not know the flag.
const escapesFlag = "--allow-escape-sequences"

// Log implements [forge.Forge]. Only GitHub Actions has logs, and they expire.
func (c *client) Log(ctx context.Context, p forge.Pull, check forge.Check) (string, error) {
	at, err := parse(p.URL)
	if err != nil || check.Job == "" {
		return check.Summary, err
	}
	path := at.path("actions/jobs/" + check.Job + "/logs")
	r, err := c.api(ctx, at.host, "", path, escapesFlag)
	if err != nil && strings.Contains(err.Error(), "unknown flag") {
		r, err = c.api(ctx, at.host, "", path)
	}
	if r.status >= 400 && !forge.IsOutage(err) {
		return check.Summary, nil
	}
	return failingPart(r.body), err
}

var timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// The runner's marks in a job's log.
const (
	stepMark     = "##[group]Run "
	groupEndMark = "##[endgroup]"
	errorMark    = "##[error]"
)

// failingPart returns what the steps that failed have printed, each after its command. It leaves out the times, and the
// runner's account of each step's settings. A log in which no step is marked as failed is returned whole.
func failingPart(log string) string {
	var (
		all, failed, step []string
		preamble          bool
		// end is the length of step up to its last error.
		end int
	)
	for line := range strings.Lines(log) {
		line = strings.TrimRight(timestamp.ReplaceAllString(line, ""), "\r\n")
		all = append(all, line)
		switch {
		case strings.HasPrefix(line, stepMark):
			failed = append(failed, step[:end]...)
			step, end, preamble = []string{"$ " + strings.TrimPrefix(line, stepMark)}, 0, true
		case strings.HasPrefix(line, errorMark):
			step = append(step, "Error: "+strings.TrimPrefix(line, errorMark))
			end, preamble = len(step), false
		case line == groupEndMark:
			preamble = false
		case !preamble:
			step = append(step, line)
		}
	}
	failed = slices.Concat(failed, step[:end])
	if len(failed) == 0 {
		failed = all
	}
	return strings.Join(failed, "\n")
}
