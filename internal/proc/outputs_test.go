package proc

import (
	"strings"
	"sync"
	"testing"
)

type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func TestStderrNeverOvertakesStdout(t *testing.T) {
	for range 50 {
		var log sharedLog
		c := command(t, "echo one; echo two; echo error >&2")
		c.Stdout, c.Stderr = &log, &log
		if _, err := Run(t.Context(), c); err != nil || log.text.String() != "one\ntwo\nerror\n" {
			t.Fatalf("got %q, %v", &log.text, err)
		}
	}
}
