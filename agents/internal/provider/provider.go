// Package provider reads the errors of model providers: what type of failure
// each is, and when a limit ends.
//
// It is given only what an agent reports as its provider's error, never text
// of the conversation.
package provider

import (
	"net/http"
	"regexp"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Error is a provider's refusal, as far as an agent passed it on.
type Error struct {
	// Status is the HTTP status, or 0 if it is not known.
	Status int
	// Message is for people. Body is the response, if there is more to it.
	Message, Body string
	// RetryAfter is the header of that name.
	RetryAfter string
}

var (
	overflow = regexp.MustCompile(`(?i)context[ _](length|window)|prompt is too long|input token count.*exceeds|maximum prompt length|request_too_large`)
	noCredit = regexp.MustCompile(`(?i)insufficient[ _](quota|balance|credits?)|credit balance|credits are depleted|billing_(error|hard_limit)`)
	down     = regexp.MustCompile(`(?i)\bE(CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|(NET|HOST)UNREACH)\b|(cannot|unable to) connect|connection (error|failed|refused|reset|closed)|fetch failed|: terminated\b|socket hang up|timed out|overloaded|unavailable`)
	limited  = regexp.MustCompile(`(?i)rate[ _-]limit|usage (limit|exceeded)|too many requests|resource[ _](has been )?exhausted|quota`)
	badKey   = regexp.MustCompile(`(?i)api[ _-]key[ _](is )?(not valid|invalid|expired)|(invalid|incorrect) (x-)?api[ _-]key`)
)

// Failure classifies the error. A time of day without a zone is taken to be in the zone of now.
func (e Error) Failure(now time.Time) *agents.Failure {
	f := &agents.Failure{Type: e.failureType(), Message: e.Message}
	if f.Type == escalation.RateLimit || f.Type == escalation.Unavailable {
		f.Reset = retryAfter(e.RetryAfter, now)
		if f.Reset.IsZero() {
			f.Reset = Reset(e.Message+"\n"+e.Body, now)
		}
	}
	return f
}

func (e Error) failureType() escalation.Type {
	switch said := e.Message + "\n" + e.Body; {
	// These come under several statuses, 400 and 429 among them.
	case noCredit.MatchString(said), badKey.MatchString(said):
		return escalation.Auth
	case e.Status == http.StatusTooManyRequests:
		return escalation.RateLimit
	case overflow.MatchString(said), e.Status == http.StatusRequestEntityTooLarge:
		return escalation.ContextOverflow
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusPaymentRequired, e.Status == http.StatusForbidden:
		return escalation.Auth
	case e.Status == http.StatusNotFound: // a model or an address that does not exist
		return escalation.Setup
	case e.Status == http.StatusRequestTimeout, e.Status >= http.StatusInternalServerError:
		return escalation.Unavailable
	case e.Status == 0 && limited.MatchString(said):
		return escalation.RateLimit
	case e.Status == 0 && down.MatchString(said):
		return escalation.Unavailable
	default:
		return escalation.Error
	}
}
