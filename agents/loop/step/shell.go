package step

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	shellName        = "shell"
	shellDescription = "Run a command with POSIX sh, in the workspace, and get its output and its exit status. " +
		"It has no input and no terminal. Each call starts afresh, and what it leaves in the background is ended."

	defaultSeconds = 300
	maxSeconds     = 24 * 60 * 60
	// The model gets this much of each end of a long output.
	headBytes, tailBytes = 10_000, 20_000
)

type shellArgs struct {
	Command string `json:"command"`
	Timeout int    `json:"timeout_seconds,omitempty" jsonschema:"When to stop it. The default is 300."`
}

func shellTool(running *processes) loop.Tool {
	return loop.NewTool(shellName, shellDescription, func(ctx context.Context, args shellArgs) (string, error) {
		seconds := min(args.Timeout, maxSeconds)
		if seconds <= 0 {
			seconds = defaultSeconds
		}
		ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
		defer cancel()

		// A model does not expect sh -e, and one stream keeps the output in order.
		output := &ends{tail: text.Tail{Limit: tailBytes}}
		exit, err := running.launch(ctx, agents.Process{Script: "set +e; exec 2>&1; " + args.Command, Stdout: output, Stderr: output})
		switch {
		case err != nil:
		case exit.Stopped:
			err = fmt.Errorf("the command was stopped; its time limit was %s", text.Count(seconds, "second"))
		case exit.Code != 0:
			err = errors.New(exit.Status)
		}
		return output.String(), err
	})
}

// ends is a writer that keeps the start and the end of what it is given.
type ends struct {
	mu    sync.Mutex
	whole []byte // until it is too long
	tail  text.Tail
	total int
}

func (e *ends) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += len(p)
	e.whole = append(e.whole, p[:min(len(p), headBytes+tailBytes-len(e.whole))]...)
	return e.tail.Write(p)
}

func (e *ends) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.total == len(e.whole) {
		return string(e.whole)
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", e.whole[:headBytes], e.total-len(e.whole), e.tail.String())
}
