package escalation

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
)

// maxLine is how much of one output line is looked at.
const maxLine = 4096

// Analyze describes a failure of type t. The headline says what happened, such
// as "exit status 1"; output is what the failing command printed, and may be nil.
//
// The fingerprint covers the type, the headline and every line of output, in
// any order and without noise such as times and scratch paths. Memory use does
// not depend on the length of output. A read error ends the output.
func Analyze(t Type, headline string, output io.Reader) Failure {
	var (
		lines   uint64 // a sum of hashes, so that order does not matter
		excerpt excerpt
	)
	if output != nil {
		eachLine(output, func(line string) {
			hash := sha256.Sum256([]byte(denoise(line)))
			lines += binary.BigEndian.Uint64(hash[:])
			excerpt.add(line)
		})
	}

	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %x", t, denoise(headline), lines))
	return Failure{
		Type:        t,
		Fingerprint: hex.EncodeToString(sum[:8]),
		Error:       strings.TrimSpace(shorten(headline, maxHeadline) + "\n" + excerpt.telling()),
		Output:      excerpt.tail(),
	}
}

// eachLine calls visit with each line that is not blank, as a terminal would
// show it and cut to maxLine.
func eachLine(r io.Reader, visit func(string)) {
	lines := bufio.NewReaderSize(r, maxLine)
	for {
		start, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		if line := visible(string(start)); line != "" {
			visit(line)
		}
		for more && err == nil {
			_, more, err = lines.ReadLine()
		}
	}
}
