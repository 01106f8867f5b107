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
	// Split asks the agent to break the work into chunks.
	Split Response = "split"
	// Fallback gives the next attempt to another agent.
	Fallback Response = "fallback"
	// Wait makes another attempt once the provider should take it.
	Wait Response = "wait"
	// Rework goes back to an earlier step, with the findings.
	Rework Response = "rework"
	// Resolve has an agent resolve a merge's conflicts.
	Resolve Response = "resolve"
	// Promote ends the round, and gives a stronger agent a fresh one.
	Promote Response = "stronger"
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
	// A provider is left alone for between minHold and maxHold, unless it says how long.
	minHold = 100 * time.Millisecond
	maxHold = 5 * time.Minute
	// maxOutage is how long an unavailable provider is waited for.
	maxOutage = time.Hour
)

// rule is how a type is met when the policy does not override it.
type rule struct {
	response Response
	spends   bool
}

var rules = map[Type]rule{
	Error:           {Retry, true},
	ContextOverflow: {Split, true},
	LostResult:      {Respawn, true},
	ToolLoop:        {Retry, true},
	Timeout:         {Respawn, true},
	AgentBug:        {Escalate, true},
	Rejected:        {Rework, false},
	RateLimit:       {Wait, false},
	Unavailable:     {Wait, false},
	Auth:            {Fallback, false},
	Setup:           {Fallback, false},
	Budget:          {Escalate, false},
	Blocked:         {Escalate, false},
	MergeConflict:   {Resolve, true},
	Interrupted:     {Respawn, false},
}

// Policy is one step's settings for the ladder.
type Policy struct {
	// Attempts is how many attempts a round may spend.
	Attempts int `json:"attempts"`
	// Backoff is the wait before the first retry. It doubles with each attempt spent.
	Backoff time.Duration `json:"backoff"`
	// MaxWait is how long a provider's limit is waited out.
	MaxWait time.Duration `json:"max_wait"`
	// Overrides replace a type's usual response. An overridden retry or
	// respawn always spends an attempt, so it cannot go on for ever.
	Overrides map[Type]Response `json:"overrides,omitempty"`
}

// Means are the ways in which a bead can meet a failure. The zero value has no such way.
type Means struct {
	// Fallback is another agent that could take over now, or "".
	Fallback string
	// Wait is the time until one of its agents should be taken again, and
	// Waited how long they have been refused so far.
	Wait, Waited time.Duration
	// Split reports that the work may be broken into chunks, and Splitting that
	// the call to do so is what failed.
	Split, Splitting bool
	// Reworks is how many have been made, of at most MaxReworks.
	Reworks, MaxReworks int
	// Resolver reports an agent to resolve conflicts.
	Resolver bool
	// Stronger is the agent that is to get a round of its own before the operator is asked, or "".
	Stronger string
}

// Decision is the ladder's answer to one failure.
type Decision struct {
	Response Response `json:"response"`
	// Reason is set when Response is Escalate or Promote.
	Reason Reason `json:"reason,omitempty"`
	// Spent reports whether the attempt counts against Policy.Attempts.
	Spent bool `json:"spent,omitempty"`
	// Delay is the wait before the next attempt.
	Delay time.Duration `json:"delay,omitempty"`
	// Agent is set when Response is Fallback or Promote.
	Agent string `json:"agent,omitempty"`
}

// Decide answers the failure f, which follows the failures of round.
// A type that it does not know is escalated.
func (p Policy) Decide(round Round, f Failure, m Means) Decision {
	r := p.rule(f.Type)
	d := Decision{Response: r.response, Spent: r.spends, Reason: p.stop(r, round, f, m)}
	switch {
	// A failure that spends no attempt is no fault of the agent's work.
	case m.Stronger != "" && r.spends && (d.Reason == SameError || d.Reason == Exhausted):
		d.Response, d.Agent = Promote, m.Stronger
	case d.Reason != "":
		d.Response = Escalate
	case r.response == Retry:
		d.Delay = doubled(p.Backoff, round.Spent(), maxBackoff)
	case r.response == Fallback, r.response == Wait && m.Fallback != "":
		d.Response, d.Agent = Fallback, m.Fallback
	case r.response == Wait:
		d.Delay = m.Wait
	}
	return d
}

// stop returns why the round ends with f, or "" if it goes on.
func (p Policy) stop(r rule, round Round, f Failure, m Means) Reason {
	switch {
	case !m.allow(r.response):
		return NotRetryable
	// Lost results all look alike, so a repeat says nothing about the cause.
	case r.spends && f.Type != LostResult && round.saw(f):
		return SameError
	case p.exhausted(r, round, f.Type, m):
		return Exhausted
	default:
		return ""
	}
}

func (m Means) allow(r Response) bool {
	switch r {
	case Escalate:
		return false
	case Split:
		return m.Split
	case Fallback:
		return m.Fallback != ""
	case Rework:
		return m.MaxReworks > 0
	case Resolve:
		return m.Resolver
	default:
		return true
	}
}

func (p Policy) exhausted(r rule, round Round, t Type, m Means) bool {
	switch {
	case r.response == Split && !m.Splitting:
		return round.Spent() >= p.Attempts // The split call is free, so it may follow the last attempt.
	case r.spends:
		return round.Spent()+1 >= p.Attempts
	case r.response == Rework:
		return m.Reworks >= m.MaxReworks
	case r.response == Respawn:
		return round.Streak(t)+1 >= maxInterruptions
	case r.response != Wait:
		return false
	// An agent that is yet to be tried is worth it in any case, but two that are down must not take turns for ever.
	case m.Fallback != "" && !slices.ContainsFunc(round, func(s Strike) bool { return s.Decision.Agent == m.Fallback }):
		return false
	case t == Unavailable:
		return m.Waited+m.Wait > min(p.MaxWait, maxOutage)
	default:
		return m.Waited+m.Wait > p.MaxWait
	}
}

// Waits reports whether a failure of type t is waited out.
func (p Policy) Waits(t Type) bool { return p.rule(t).response == Wait }

// Hold returns how long to leave alone a provider that has refused, and had
// done so that many times in a row before. Stated is what it asked for, or 0.
func (p Policy) Hold(stated time.Duration, before int) time.Duration {
	if stated > 0 {
		return max(stated, doubled(minHold, before, maxHold))
	}
	return doubled(min(max(p.Backoff, minHold), maxHold), before, maxHold)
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
