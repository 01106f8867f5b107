package bus

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"
)

// writeFailures are words from the messages that the NATS server logs when it
// cannot store a message. The last argument of each message is the cause.
//
// PRIVATE TO NATS: this is the only code that knows the server's log text. The
// server has no other way to report such a failure: it never answers the write.
// The tests in serverlog_test.go fail if a new version words it differently.
var writeFailures = []string{"critical write error", "denied while writing msg"}

// serverLog passes the server's messages to the factory's diagnostics. Its
// errors are routine, such as a client that hung up; those that matter reach
// the user through the operation that they fail, except for a failed write.
type serverLog struct {
	logger     zerolog.Logger
	fatal      chan error
	unwritable context.CancelCauseFunc
}

func (l *serverLog) log(level zerolog.Level, format string, args []any) {
	l.logger.WithLevel(level).Str("from", "nats").Msgf(format, args...)
	if slices.ContainsFunc(writeFailures, func(words string) bool { return strings.Contains(format, words) }) {
		cause, _ := args[len(args)-1].(error)
		l.unwritable(fmt.Errorf("the journal cannot be written: %w", cause))
	}
}

func (l *serverLog) Tracef(string, ...any)              {}
func (l *serverLog) Debugf(string, ...any)              {}
func (l *serverLog) Noticef(format string, args ...any) { l.log(zerolog.TraceLevel, format, args) }
func (l *serverLog) Warnf(format string, args ...any)   { l.log(zerolog.DebugLevel, format, args) }
func (l *serverLog) Errorf(format string, args ...any)  { l.log(zerolog.DebugLevel, format, args) }

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
