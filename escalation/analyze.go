package escalation

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation/internal/logline"
)

// A comparison gathers from an output what its fingerprint covers.
type comparison interface {
	add(logline.Line)
	result() *lineSet
}

// Analyze describes a failure of type t. The headline says what happened, such
// as "exit status 1"; output is what the failing command printed, and may be nil.
//
// The fingerprint covers the type, the headline and the lines that tell of the
// failure, in any order and without noise such as times and scratch paths. For a
// [Timeout] it covers where the output stalled. Time is linear in the length of
// output and memory is bounded. A read error ends the output.
func Analyze(t Type, headline string, output io.Reader) Failure {
	var (
		compare comparison = new(cause)
		excerpt excerpt
	)
	if t == Timeout {
		compare = new(stall)
	}
	if output != nil {
		logline.Each(output, logline.Options{Stalled: t == Timeout}, func(l logline.Line) {
			compare.add(l)
			excerpt.add(l)
		})
	}

	var said []string
	logline.Each(strings.NewReader(headline), logline.Options{}, func(l logline.Line) { said = append(said, l.Essence) })
	essence, lines := strings.Join(said, " "), compare.result()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %x", t, essence, lines.sum()))
	return Failure{
		Type:        t,
		Fingerprint: hex.EncodeToString(sum[:8]),
		Error:       strings.TrimSpace(shorten(headline, maxHeadline) + "\n" + excerpt.relevant(t == Timeout)),
		Output:      excerpt.tail(),
		Compared:    lines.account(essence),
	}
}
