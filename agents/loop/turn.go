package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// errSpent is a turn that was not taken, because a summary or a broken reply
// reached a limit first.
var errSpent = errors.New("a limit is reached")

// turn gets the model's next reply, within the context limit.
func (r *run) turn(ctx context.Context) (Reply, error) {
	if err := r.fit(ctx); err != nil {
		return Reply{}, err
	}
	reply, err := r.generateWithRetries(ctx)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Type == escalation.ContextOverflow && r.shrink(ctx) {
		r.emit(Event{Kind: Retrying, Text: failure.Message})
		return r.generateWithRetries(ctx)
	}
	return reply, err
}

// generateWithRetries calls the model until it replies, or retrying is of no use.
func (r *run) generateWithRetries(ctx context.Context) (Reply, error) {
	request := Request{
		System: r.Instructions, Messages: r.history.messages(), Tools: r.tools,
		Progress: func(text string) { r.emit(Event{Kind: Delta, Text: text}) },
	}
	waited, backoff := time.Duration(0), r.Retry.Backoff
	for retries := 0; ctx.Err() == nil; retries, backoff = retries+1, 2*backoff {
		if r.spent() != "" {
			return Reply{}, errSpent
		}
		reply, err := r.generate(ctx, request)
		if err == nil {
			r.history.surplus = max(0, int(reply.Usage.InputTokens)-requestTokens(request))
			return reply, nil
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || ctx.Err() != nil {
			return Reply{}, err
		}
		wait, patience := r.pause(failure, retries, backoff)
		waited += wait
		if waited > patience {
			return Reply{}, err
		}
		r.emit(Event{Kind: Retrying, Text: fmt.Sprintf("%s; trying again in %s", failure.Message, wait.Round(100*time.Millisecond))})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return Reply{}, ctx.Err()
}

// pause returns how long to wait after a failure, and the most that the call's waits
// may add up to. That is negative if the call is not to be made again.
func (r *run) pause(failure *Error, retries int, backoff time.Duration) (wait, patience time.Duration) {
	stated := max(0, time.Until(failure.Reset))
	switch {
	case failure.Type == escalation.RateLimit && r.Retry.LimitWait > 0 && r.turns > 0:
		return max(stated, backoff), r.Retry.LimitWait
	case retries >= r.Retry.Times, failure.Type != escalation.RateLimit && failure.Type != escalation.Unavailable:
		return 0, -1
	case failure.Reset.IsZero():
		return backoff, r.Retry.MaxWait
	default:
		return stated, r.Retry.MaxWait
	}
}

// generate makes one model call, and counts it.
func (r *run) generate(ctx context.Context, request Request) (Reply, error) {
	reply, err := r.Model.Generate(ctx, request)
	used := reply.Usage
	if used.Tokens() == 0 {
		if err != nil {
			return reply, err
		}
		// Some servers count nothing, and the limits must apply to them too.
		used.InputTokens = int64(requestTokens(request))
		used.OutputTokens = int64(messageTokens(Message{Text: reply.Text, Calls: reply.Calls}) + meter.EstimateTokens(reply.Thinking))
	}
	if used.CostUSD == nil && r.Price != nil {
		used.CostUSD = new(r.Price.Cost(used))
	}
	r.current.Usage, r.result.Usage = r.current.Usage.Add(used), r.result.Usage.Add(used)
	r.emit(Event{Kind: Used, Usage: r.result.Usage})
	return reply, err
}
