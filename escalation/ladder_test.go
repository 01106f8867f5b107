package escalation

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// climb feeds failures, each written "type:fingerprint", to a policy and
// returns its decisions.
func climb(p Policy, m Means, failures string) string {
	var (
		round Round
		said  []string
	)
	for field := range strings.FieldsSeq(failures) {
		t, fingerprint, _ := strings.Cut(field, ":")
		f := Failure{Type: Type(t), Fingerprint: fingerprint}
		d := p.Decide(round, f, m)
		round = append(round, Strike{f, d})
		switch d.Response {
		case Retry, Wait:
			said = append(said, fmt.Sprint(d.Response, "/", d.Delay))
		case Fallback:
			said = append(said, "to/"+d.Agent)
		case Escalate:
			said = append(said, string(d.Reason))
		default:
			said = append(said, string(d.Response))
		}
	}
	return strings.Join(said, " ")
}

func TestDecide(t *testing.T) {
	tests := []struct {
		name      string
		attempts  int
		overrides map[Type]Response
		failures  string
		want      string
	}{
		{"different errors use every attempt", 3, nil, "error:a error:b error:c", "retry/1s retry/2s exhausted"},
		{"the same error twice ends the round", 3, nil, "error:a error:a", "retry/1s same_error"},
		{"alternating errors end at the third", 10, nil, "error:a error:b error:a", "retry/1s retry/2s same_error"},
		{"same_error outranks exhausted", 2, nil, "error:a error:a", "retry/1s same_error"},
		{"one attempt means no retry", 1, nil, "error:a", "exhausted"},
		{"lost results are respawned until attempts run out", 3, nil, "lost_result:a lost_result:a lost_result:a", "respawn respawn exhausted"},
		{"a repeated timeout ends the round", 3, nil, "timeout:a timeout:a", "respawn same_error"},
		{"an agent bug escalates at once", 3, nil, "agent_bug:a", "not_retryable"},
		{"a question escalates at once", 3, nil, "blocked:a", "not_retryable"},
		{"an unknown type escalates", 3, nil, "novel:a", "not_retryable"},
		{"interruptions are free", 2, nil, "interrupted:i interrupted:i error:a interrupted:i error:b", "respawn respawn retry/1s respawn exhausted"},
		{"five interruptions in a row ask", 3, nil, strings.Repeat("interrupted:i ", 5), "respawn respawn respawn respawn exhausted"},
		{"another failure restarts the count of interruptions", 3, nil, strings.Repeat("interrupted:i ", 4) + "error:a interrupted:i", "respawn respawn respawn respawn retry/1s respawn"},
		{"an override escalates", 3, map[Type]Response{Interrupted: Escalate}, "interrupted:i", "not_retryable"},
		{"an overridden retry spends an attempt", 2, map[Type]Response{Blocked: Retry}, "blocked:a blocked:b", "retry/1s exhausted"},
		{"an overridden respawn does not wait", 3, map[Type]Response{Error: Respawn}, "error:a error:a", "respawn same_error"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := Policy{Attempts: tt.attempts, Backoff: time.Second, Overrides: tt.overrides}
			if got := climb(p, Means{}, tt.failures); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestResponsesDependOnTheMeans(t *testing.T) {
	tests := []struct {
		means          Means
		failures, want string
	}{
		{Means{Split: true}, "error:a context_overflow:b", "retry/1s split"},
		{Means{Split: true}, "context_overflow:a context_overflow:a", "split same_error"},
		{Means{Split: true, Splitting: true}, "context_overflow:a context_overflow:b", "split exhausted"},
		{Means{}, "context_overflow:a", "not_retryable"},
		{Means{}, "tool_loop:a tool_loop:a", "retry/1s same_error"},
		{Means{Wait: time.Hour}, "rate_limit:a rate_limit:a rate_limit:a error:b", "wait/1h0m0s wait/1h0m0s wait/1h0m0s retry/1s"},
		{Means{Wait: time.Hour, Waited: 90 * time.Minute}, "rate_limit:a", "exhausted"},
		{Means{Fallback: "b"}, "rate_limit:a unavailable:a auth:a setup:a", "to/b to/b to/b to/b"},
		{Means{Waited: 3 * time.Hour, Fallback: "b"}, "unavailable:a unavailable:a", "to/b exhausted"},
		{Means{Wait: time.Minute, Waited: 58 * time.Minute}, "unavailable:a", "wait/1m0s"},
		{Means{Wait: time.Minute, Waited: time.Hour}, "unavailable:a", "exhausted"},
		{Means{}, "auth:a setup:a budget:a rejected:a merge_conflict:a", strings.TrimSpace(strings.Repeat("not_retryable ", 5))},
		{Means{Reworks: 2, MaxReworks: 3}, "rejected:a rejected:a", "rework rework"},
		{Means{Reworks: 3, MaxReworks: 3}, "rejected:a", "exhausted"},
		{Means{Resolver: true}, "merge_conflict:a merge_conflict:b", "resolve exhausted"},
	}
	p := Policy{Attempts: 2, Backoff: time.Second, MaxWait: 2 * time.Hour}
	for _, tt := range tests {
		if got := climb(p, tt.means, tt.failures); got != tt.want {
			t.Errorf("%s with %+v: got %q, want %q", tt.failures, tt.means, got, tt.want)
		}
	}
}

func TestHold(t *testing.T) {
	p := Policy{Backoff: time.Second}
	for got, want := range map[time.Duration]time.Duration{
		p.Hold(0, 0):            time.Second,
		p.Hold(0, 3):            8 * time.Second,
		p.Hold(0, 99):           5 * time.Minute,
		p.Hold(3*time.Hour, 99): 3 * time.Hour,
		p.Hold(time.Second, 8):  25600 * time.Millisecond,
		Policy{}.Hold(0, 0):     100 * time.Millisecond,
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestBackoffStopsDoubling(t *testing.T) {
	if got := doubled(time.Second, 500, maxBackoff); got != maxBackoff {
		t.Errorf("after 500 doublings: %v, want %v", got, maxBackoff)
	}
	if got := doubled(2*maxBackoff, 3, maxBackoff); got != 2*maxBackoff {
		t.Errorf("a backoff above the limit became %v", got)
	}
}
