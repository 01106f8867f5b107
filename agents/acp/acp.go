// Package acp drives any agent that speaks the Agent Client Protocol on its
// standard input and output.
package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// grace is how long an agent has to exit after its turn, or to end a cancelled turn.
	grace = 2 * time.Second
	// settle is how long the last answer of an agent that has exited may take to be read.
	settle    = 500 * time.Millisecond
	maxStderr = 2 << 10
)

// Agent gives an ACP agent one prompt, in a process of its own.
type Agent struct {
	// Bin and Args start the agent. So does Script, a shell script, if Bin is "".
	Bin    string
	Args   []string
	Script string
	// Model, if set, is one of the models that the agent offers, by its id.
	Model string
}

// Profile implements [agents.Agent]. What an agent supports is known only once
// it runs, so usage is not promised, and the rest has a fallback: a new session
// for an earlier one, and a link for an attachment.
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: a.Bin,
		Servers: true, Resumes: true, Restricts: true,
		Attachments: map[agents.Media]agents.Delivery{agents.Image: agents.Inline, agents.PDF: agents.Inline, agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	// The process outlasts ctx by the grace, so that it can be told to cancel.
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			kill()
		case <-running.Done():
		}
	})

	stdin, toAgent := io.Pipe()
	fromAgent, toSDK := io.Pipe()
	t := newTurn(task, ctx.Done(), cancel)
	s := &session{task: task, model: a.Model, turn: t, conn: sdk.NewConnection(t.answer, toAgent, fromAgent)}
	s.conn.SetLogger(slog.New(slog.DiscardHandler)) // The attempt's log has every line.

	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = s.converse(ctx)
		s.cancelled = ctx.Err() != nil
		_ = toAgent.Close()
		cancel()
	}()

	stdout := &text.Lines{Limit: headless.MaxEvent, Each: func(line []byte) { s.route(line, toSDK) }}
	stderr := &text.Tail{Limit: maxStderr}
	process := agents.Process{Program: a.Bin, Args: a.Args, Stdin: stdin, Stdout: stdout, Stderr: stderr}
	if a.Bin == "" {
		process.Script = a.Script
	}
	exit, launchErr := task.Launcher.Launch(running, process)
	_ = stdin.Close()
	stdout.Flush()
	// The SDK may drop an answer that the end of the stream follows closely.
	select {
	case <-ended:
	case <-time.After(settle):
	}
	_ = toSDK.Close()
	<-ended
	if launchErr != nil {
		return agents.Outcome{}, launchErr
	}
	return t.conclude(s.failure(err, headless.Ending{Exit: exit, Name: "the ACP agent", Stderr: stderr.String()})), nil
}

// route hands on one line of the agent's output. Updates are read here and now, since
// the SDK hangs up when its queue of them is full, as it does at a huge line.
func (s *session) route(line []byte, toSDK io.Writer) {
	var message struct {
		ID     any
		Method string
		Params json.RawMessage
		Error  *sdk.RequestError
	}
	switch {
	case len(line) > headless.MaxEvent || !headless.Decode(line, &message):
	case message.ID != nil:
		s.refusal.CompareAndSwap(nil, message.Error)
		_, _ = fmt.Fprintf(toSDK, "%s\n", bytes.TrimSpace(line)) // It is read until it is closed.
	case message.Method == sdk.ClientMethodSessionUpdate:
		var notification sdk.SessionNotification
		if json.Unmarshal(message.Params, &notification) == nil {
			s.turn.update(notification.Update)
		}
	}
}
