package forge

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"
)

// ErrAccess is matched by the error for a tool that is missing, or a login that is.
var ErrAccess = errors.New("no access to the forge")

// Outage is a rate limit, or a forge that is down or out of reach.
type Outage struct {
	Cause error
	// Until is when the forge has said to come back, or zero.
	Until time.Time
}

func (o *Outage) Error() string { return o.Cause.Error() }
func (o *Outage) Unwrap() error { return o.Cause }

// IsOutage reports whether err is an [*Outage].
func IsOutage(err error) bool { return errors.As(err, new(*Outage)) }

// The waits between tries double from the first to the last. A limit that is stated is trusted for maxStated.
const (
	firstWait = time.Second
	lastWait  = 5 * time.Minute
	maxStated = time.Hour
)

// Wait returns how long to leave the forge alone, after that many outages in a row before this one.
func (o *Outage) Wait(before int) time.Duration {
	return max(min(firstWait<<min(before, 16), lastWait), min(time.Until(o.Until), maxStated))
}

// Patiently calls do until it ends with no [Outage], or ctx ends. It tells waiting of each wait.
func Patiently(ctx context.Context, waiting func(cause error, wait time.Duration), do func() error) error {
	for tries := 0; ; tries++ {
		err := do()
		outage, passing := errors.AsType[*Outage](err)
		if !passing {
			return err
		}
		wait := outage.Wait(tries)
		waiting(err, wait.Round(time.Second))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), outage.Cause)
		}
	}
}

// outageWords are how git, ssh and Go's network library tell of a server that is down, busy or out of reach.
var outageWords = regexp.MustCompile(`(?i)rate limit|submitted too quickly|(?:HTTP|returned error:) (?:5\d\d|429)\b|something went wrong while executing|` +
	`could not resolve host|no such host|(?:error|failed) (?:connecting|to connect)|connection (?:refused|reset|timed out)|` +
	`network is unreachable|i/o timeout|handshake timeout|unexpected EOF|": EOF`)

// AsOutage returns err as an [*Outage] if its words tell of one, and otherwise as it is.
func AsOutage(err error) error {
	if err != nil && outageWords.MatchString(err.Error()) {
		return &Outage{Cause: err}
	}
	return err
}

// gitsOwn matches the lines in which git and ssh say why they could not reach a remote.
var gitsOwn = regexp.MustCompile(`(?m)^(?:fatal: unable to (?:access|connect)|error: RPC failed|ssh: ).*`)

// PushOutage returns an [*Outage] if the output of a push that failed tells of one, and otherwise nil. A hook's words do not count.
func PushOutage(output string) error {
	if said := strings.Join(gitsOwn.FindAllString(output, -1), "\n"); outageWords.MatchString(said) {
		return &Outage{Cause: errors.New("git push: " + said)}
	}
	return nil
}
