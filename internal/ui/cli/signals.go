package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// interruption is the cause of a context that a signal ended.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return "interrupted by " + unix.SignalName(i.signal) }

func (i interruption) status() int { return 128 + int(i.signal) }

// watchSignals returns a context that ends at the first request to stop, and
// a context that ends at the second. A third request kills the process.
func watchSignals() (first, second context.Context, stop func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	first, interrupt := context.WithCancelCause(context.Background())
	second, hurry := context.WithCancel(context.Background())
	go func() {
		defer signal.Stop(signals)
		for {
			select {
			case <-second.Done():
				return
			case sig := <-signals:
				if number, _ := sig.(syscall.Signal); first.Err() == nil {
					interrupt(interruption{number})
				} else if number != syscall.SIGHUP { // A closing terminal sends two.
					hurry()
				}
			}
		}
	}()
	return first, second, hurry
}

// guardDriving keeps a command that drives pipelines alive when its output is
// closed, and has it step aside, as [factory.Factory.Suspend] does, when it is suspended.
func guardDriving(stepAside func(pause func())) (stop func()) {
	pipe, suspend := make(chan os.Signal, 1), make(chan os.Signal, 1)
	// Caught and not ignored, because steps would inherit that.
	signal.Notify(pipe, syscall.SIGPIPE)
	signal.Notify(suspend, syscall.SIGTSTP)
	go func() {
		for range suspend {
			stepAside(sleepUntilContinued)
		}
	}()
	return func() {
		signal.Stop(suspend)
		close(suspend)
	}
}

func sleepUntilContinued() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	// Kill can return before the process has stopped.
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}
