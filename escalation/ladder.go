package escalation

import (
	"slices"
	"time"
)

// Response is what the ladder does about a failure.
type Response string

// The responses.
const (
	// Retry makes another attempt after a backoff.
	Retry Response = "retry"
	// Respawn makes another attempt at once.
	Respawn Response = "respawn"
	// Escalate ends the round: Ask, Log, Pause, Handoff.
	Escalate Response = "escalate"
)

// Reason is why a round ended without success.
type Reason string

// The reasons.
const (
	SameError    Reason = "same_error"
	Exhausted    Reason = "exhausted"
	NotRetryable Reason = "not_retryable"
)

const (
	// maxInterruptions in a row suggest that the step is what stops the factory.
	maxInterruptions = 5
	// maxBackoff is where doubling stops.
	maxBackoff = time.Hour
)

// rule is how a type is met when the policy does not override it.
type rule struct {
	response Response
	spends   bool
}

var rules = map[Type]rule{
	Error:       {Retry, true},
	LostResult:  {Respawn, true},
	Timeout:     {Respawn, true},
	AgentBug:    {Escalate, true},
	Blocked:     {Escalate, false},
	Setup:       {Escalate, false},
	Interrupted: {Respawn, false},
}

// Policy is one step's settings for the ladder.
type Policy struct {
	// Attempts is how many attempts a round may spend.
	Attempts int `json:"attempts"`
	// Backoff is the wait before the first retry. It doubles with each attempt spent.
	Backoff time.Duration `json:"backoff"`
	// Overrides replace a type's usual response. An overridden retry or
	// respawn always spends an attempt, so it cannot go on for ever.
	Overrides map[Type]Response `json:"overrides,omitempty"`
}

// Decision is the ladder's answer to one failure.
type Decision struct {
	Response Response `json:"response"`
	// Reason is set when Response is Escalate.
	Reason Reason `json:"reason,omitempty"`
	// Spent reports whether the attempt counts against Policy.Attempts.
	Spent bool `json:"spent,omitempty"`
	// Delay is the wait before the next attempt.
	Delay time.Duration `json:"delay,omitempty"`
}

// Strike is an earlier failure, with what was decided about it.
type Strike struct {
	Failure  Failure
	Decision Decision
}

// Round is a bead's failures since it started or the operator last said retry,
// oldest first.
type Round []Strike

// Spent counts the attempts that the round has used up.
func (r Round) Spent() int {
	n := 0
	for _, s := range r {
		if s.Decision.Spent {
			n++
		}
	}
	return n
}

func (r Round) saw(f Failure) bool {
	return slices.ContainsFunc(r, func(s Strike) bool {
		return s.Decision.Spent && s.Failure.Fingerprint == f.Fingerprint
	})
}

// streak counts the failures of type t that end the round.
func (r Round) streak(t Type) int {
	n := 0
	for n < len(r) && r[len(r)-1-n].Failure.Type == t {
		n++
	}
	return n
}

// Decide answers the failure f, which follows those of round.
// A type that it does not know is escalated.
func (p Policy) Decide(round Round, f Failure) Decision {
	r := p.rule(f.Type)
	escalate := func(why Reason) Decision {
		return Decision{Response: Escalate, Reason: why, Spent: r.spends}
	}
	switch {
	case r.response == Escalate:
		return escalate(NotRetryable)
	case !r.spends && round.streak(f.Type)+1 >= maxInterruptions:
		return escalate(Exhausted)
	// Lost results all look alike, so a repeat says nothing about the cause.
	case r.spends && f.Type != LostResult && round.saw(f):
		return escalate(SameError)
	case r.spends && round.Spent()+1 >= p.Attempts:
		return escalate(Exhausted)
	case r.response == Retry:
		return Decision{Response: Retry, Spent: r.spends, Delay: doubled(p.Backoff, round.Spent(), maxBackoff)}
	default:
		return Decision{Response: r.response, Spent: r.spends}
	}
}

func (p Policy) rule(t Type) rule {
	r, known := rules[t]
	if !known {
		r.response = Escalate
	}
	if override, ok := p.Overrides[t]; ok {
		return rule{override, r.spends || override != Escalate}
	}
	return r
}

// doubled doubles d n times, but not past limit.
func doubled(d time.Duration, n int, limit time.Duration) time.Duration {
	for ; n > 0 && d < limit; n-- {
		d = min(2*d, limit)
	}
	return d
}
