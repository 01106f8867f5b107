package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// run is the state of one run of an Agent.
type run struct {
	Agent
	emit    func(Event)
	tools   toolbox
	history history
	notes   notes

	result Result
	// current is the iteration under way.
	current      Iteration
	turns, calls int
	// spoilt counts the replies in a row that were cut off or could not be read.
	spoilt int
}

func (a Agent) execute(ctx context.Context, task Message, emit func(Event)) (Result, error) {
	r, err := newRun(a, task, emit)
	if err != nil {
		return Result{Stop: Failed}, err
	}
	for r.result.Stop == "" && err == nil && ctx.Err() == nil {
		err = r.iterate(ctx)
	}
	switch {
	case r.result.Stop != "":
	case ctx.Err() != nil:
		r.result.Stop, err = Cancelled, nil
	default:
		r.result.Stop = Failed
	}
	return r.result, err
}

func newRun(a Agent, task Message, emit func(Event)) (*run, error) {
	l, c := a.Limits, a.Context
	switch {
	case a.Model == nil:
		return nil, errors.New("the agent has no model")
	case strings.TrimSpace(task.Text) == "":
		return nil, errors.New("the prompt is empty")
	case min(a.MaxSteps, l.Iterations, l.Turns, c.MaxTokens, c.MaxFileChars) < 0, min(l.Tokens, l.InputTokens, l.OutputTokens) < 0, l.CostUSD < 0:
		return nil, errors.New("a limit is negative")
	}
	if price, known := meter.Prices(nil).Lookup(a.Model.Name()); known && a.Price == nil {
		a.Price = &price
	}
	if l.CostUSD > 0 && a.Price == nil {
		return nil, fmt.Errorf("there is a cost limit, but no known price for %s: set the agent's Price", a.Model.Name())
	}
	if l == (Limits{}) {
		a.Limits.Iterations = defaultIterations
	}
	a.MaxSteps = cmp.Or(a.MaxSteps, 50)
	a.Context = c.withDefaults()
	a.Retry = Retry{cmp.Or(a.Retry.Times, 3), cmp.Or(a.Retry.Backoff, time.Second/2), cmp.Or(a.Retry.MaxWait, 10*time.Second), a.Retry.LimitWait}

	r := &run{Agent: a, emit: emit, history: history{task: task}}
	r.notes.logTokens = a.Context.ChangeLogTokens
	if a.Workspace != nil {
		var err error
		r.tools, err = a.Workspace.tools(&r.notes, a.Context.MaxFileChars)
		if err != nil {
			return nil, err
		}
	}
	r.tools = append(r.tools, a.Tools...)
	return r, r.tools.check()
}

// iterate makes one iteration, and sets the result's Stop if it was the last.
func (r *run) iterate(ctx context.Context) error {
	r.current = Iteration{Number: len(r.result.Iterations) + 1}
	if r.OnIterationStart != nil {
		r.OnIterationStart(r.current.Number)
	}
	r.emit(Event{Kind: IterationStarted, Iteration: r.current})
	if r.current.Number > 1 {
		r.history.open(r.current.Number, feedback(clip(r.result.Reason, r.budget()/feedbackShare)))
	}

	err := r.work(ctx)
	if err == nil {
		err = r.verify(ctx)
	}
	r.result.Iterations = append(r.result.Iterations, r.current)
	if r.OnIterationEnd != nil {
		r.OnIterationEnd(r.current)
	}
	r.emit(Event{Kind: IterationEnded, Iteration: r.current})

	switch {
	case err != nil:
	case r.current.Verdict.Passed:
		r.result.Stop = Verified
	case r.spent() != "":
		r.result.Stop = r.spent()
	case reached(r.current.Number, r.Limits.Iterations):
		r.result.Stop = IterationLimit
	}
	return err
}

func (r *run) spent() Stop { return r.Limits.spent(r.turns, r.result.Usage) }

func (r *run) verify(ctx context.Context) error {
	verdict := Verdict{Passed: r.current.Finished}
	if r.Verify != nil {
		var err error
		verdict, err = r.Verify(ctx, r.current)
		if err != nil {
			return fmt.Errorf("verify: %w", err)
		}
		if !verdict.Passed && ctx.Err() != nil {
			return ctx.Err() // A check that was cut short has found nothing.
		}
	}
	r.current.Verdict, r.result.Reason = verdict, verdict.Reason
	return nil
}

// work is the inner loop.
func (r *run) work(ctx context.Context) error {
	for ctx.Err() == nil && !r.current.Finished && r.current.Turns < r.MaxSteps && r.spent() == "" {
		reply, err := r.turn(ctx)
		if errors.Is(err, errSpent) {
			break
		}
		if err != nil {
			return err
		}
		r.turns++
		r.current.Turns++
		r.current.Finished = len(reply.Calls) == 0 && reply.Problem == ""
		r.act(ctx, reply)
		if err := r.countSpoilt(reply); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// maxSpoilt replies in a row show that asking again is of no use.
const maxSpoilt = 3

// countSpoilt returns the failure of a model whose replies keep having a problem, or nil.
func (r *run) countSpoilt(reply Reply) error {
	r.spoilt++
	if reply.Problem == "" {
		r.spoilt = 0
	}
	if r.spoilt < maxSpoilt {
		return nil
	}
	return &Error{Type: escalation.Error, Message: fmt.Sprintf("%d replies in a row were cut off or could not be read. "+
		"The model's context window or output limit may be too small: raise it on the server, "+
		"and give the agent context_tokens or max_output_tokens to match.", maxSpoilt)}
}

// act runs a reply's calls, one after another, and adds the exchange to the history.
func (r *run) act(ctx context.Context, reply Reply) {
	said := Message{Role: Assistant, Native: reply.Native}
	if reply.Thinking != "" {
		r.emit(Event{Kind: Thought, Text: reply.Thinking})
	}
	if strings.TrimSpace(reply.Text) != "" {
		said.Text, r.current.Text, r.result.Text = reply.Text, reply.Text, reply.Text
		r.emit(Event{Kind: Said, Text: reply.Text})
	}

	answer := Message{Role: User, Text: reply.Problem}
	allowance := r.budget() / outputShare
	for _, call := range reply.Calls {
		if ctx.Err() != nil {
			return
		}
		r.calls++
		r.current.ToolCalls++
		if call.ID == "" || slices.ContainsFunc(said.Calls, func(c Call) bool { return c.ID == call.ID }) {
			call.ID = fmt.Sprint("call_", r.calls)
		}
		call.Args = cmp.Or(strings.TrimSpace(call.Args), "{}")

		r.emit(Event{Kind: ToolCalled, Call: call})
		output := r.tools.answer(ctx, call)
		output.Text = clip(output.Text, max(allowance, minOutputTokens))
		allowance -= meter.EstimateTokens(output.Text)
		r.emit(Event{Kind: ToolReturned, Call: call, Output: output})

		if slices.Contains(toolbox(r.Tools).names(), call.Tool) {
			r.notes.called(call, output)
		}
		if !isObject(call.Args) {
			call.Args = "{}" // Providers refuse a history that they cannot parse.
		}
		said.Calls, answer.Outputs = append(said.Calls, call), append(answer.Outputs, output)
	}
	r.history.add(exchange{iteration: r.current.Number, said: said, answer: answer})
}

func feedback(reason string) string {
	if reason == "" {
		return "The work is not done yet. Carry on."
	}
	return "The work is not done yet. The check of it says:\n\n" + reason + "\n\nFind the cause, and put it right."
}
