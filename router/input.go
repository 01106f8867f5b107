package router

import (
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// input is anything that can happen to the core.
type input interface{ isInput() }

// The inputs. Any of the messages may come late or twice.
type (
	// hello, progress and completion are a worker's messages.
	hello      protocol.Hello
	progress   protocol.Progress
	completion protocol.Completion
	// request is a command's message. It always gets a reply.
	request struct {
		protocol.Request
		replyTo string
	}
	// workerLost is the shell's finding that the worker with this id is gone.
	workerLost string
	// tick ends a batch of inputs: waits that are over end, and free slots are filled.
	tick struct{}
)

func (hello) isInput()      {}
func (progress) isInput()   {}
func (completion) isInput() {}
func (request) isInput()    {}
func (workerLost) isInput() {}
func (tick) isInput()       {}

// step is the core's only entry point. It takes one input, which came at the
// moment now, and adds what it decides to the output.
func (c *core) step(now time.Time, in input) {
	c.now = now
	switch in := in.(type) {
	case hello:
		c.greet(protocol.Hello(in))
	case progress:
		c.meter(protocol.Progress(in))
	case completion:
		c.complete(protocol.Completion(in))
	case request:
		value, err := c.serve(in.Request)
		c.out.replies = append(c.out.replies, reply{in.replyTo, value, err})
	case workerLost:
		c.lose(string(in))
	case tick:
		c.wake()
		c.dispatch()
	}
}

// serve carries out a request, and returns the reply's value.
func (c *core) serve(r protocol.Request) (any, error) {
	switch {
	case r.Submit != nil:
		return c.submit(*r.Submit)
	case r.Adopt != nil:
		return c.adopt(*r.Adopt, r.By)
	case r.Release != nil && c.pooled:
		return c.atRest(*r.Release), nil
	case r.Release != nil:
		return c.release(*r.Release), nil
	case r.Leave != nil:
		c.lose(r.Leave.Worker)
		return nil, nil
	case r.Answer != nil:
		return c.answer(*r.Answer)
	case r.Pause != nil:
		return nil, c.pause(r.Pause.Pipeline, r.By)
	case r.Cancel != nil:
		return nil, c.cancel(r.Cancel.Pipeline, r.By)
	case r.Interrupt != nil:
		return c.interrupt(*r.Interrupt, r.By)
	case r.Settle != nil:
		c.noteByHand(*r.Settle)
		return nil, nil
	case r.Merge != nil:
		return c.merge(*r.Merge, r.By)
	case r.Revise != nil:
		return nil, c.revise(*r.Revise, r.By)
	case r.Feedback != nil:
		return c.heed(*r.Feedback)
	case r.Discard != nil:
		return c.discard(*r.Discard, r.By)
	case r.Sync != nil:
		return *r.Sync, nil // Only flush knows where the batch ends.
	default:
		return nil, protocol.Refuse(protocol.ErrInvalid, "the request asks for nothing")
	}
}
