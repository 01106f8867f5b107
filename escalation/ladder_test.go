package escalation

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// climb feeds failures, each written "type:fingerprint", to a policy and
// returns its decisions.
func climb(p Policy, failures string) string {
	var (
		round Round
		said  []string
	)
	for field := range strings.FieldsSeq(failures) {
		t, fingerprint, _ := strings.Cut(field, ":")
		f := Failure{Type: Type(t), Fingerprint: fingerprint}
		d := p.Decide(round, f)
		round = append(round, Strike{f, d})
		switch d.Response {
		case Retry:
			said = append(said, fmt.Sprint("retry/", d.Delay))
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
			if got := climb(p, tt.failures); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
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
