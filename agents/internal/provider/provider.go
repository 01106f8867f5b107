// Package provider reads the errors of model providers: what type of failure
// each is, and when a limit ends.
//
// It is given only what an agent reports as its provider's error, never text
// of the conversation.
package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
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
	// Reset is when a limit ends, if the agent was told apart from the error.
	Reset time.Time
}

// Providers send these under several statuses, 400 and 429 among them, so their words come before the status.
var (
	// spendCap is a cap on money, which only its owner or the end of the month lifts.
	spendCap = anyOf(`spend(ing)?[ _](cap|limit)`, `specified (workspace )?API usage limits`, `(organization|project)_usage_limit`)
	noCredit = anyOf(`insufficient[ _](quota|balance|credits?)`, `credit[ _]balance`, `credits are depleted`, `(used all available|out of) credits`,
		`billing_(error|hard_limit|not_active)`, `enable billing`, `quota exceeded.*\blimit: 0\b`)
	badLogin = anyOf(`api[ _-]key[ _](is )?(not valid|invalid|expired)`, `(invalid|incorrect) (x-)?api[ _-]key`, `invalid_api_key`,
		`(account|organization)[ _](has been |is )?(deactivated|disabled|suspended)`, `location is not supported`)
	// tooLarge is one request that is over a limit for a whole minute, so that no wait would help.
	tooLarge = anyOf(`request[ _]too[ _]large`)
)

// These words count only where the status leaves the cause open.
var (
	overflow = anyOf(`context[ _](length|window|size)`, `(prompt|input) (is )?too long`, `input token count.*exceeds`,
		`maximum (prompt|allowed input) length`, `model token limit`, `reduce the length of the messages`)
	badModel = anyOf(`model_not_found`, `(invalid|unknown|not a valid) model`, `model identifier is invalid`, `does not support tool`,
		`model\b.{0,80}\b(not exist|not found|is not supported|decommissioned)`, `unsupported[ _](parameter|value)`)
	limited = anyOf(`rate[ _-]limit`, `usage (limit|exceeded)`, `too many requests`, `resource[ _](has been )?exhausted`, `quota`, `throttl`)
	down    = anyOf(`\bE(CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|(NET|HOST)UNREACH)\b`, `(cannot|unable to) connect`,
		`connection (error|failed|refused|reset|closed)`, `fetch failed`, `: terminated\b`, `socket hang up`, `timed out`, `overloaded`, `unavailable`)
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
}

// The statuses that net/http has no name for: spare capacity that has run out, and a request that the server gave up.
const (
	statusNoCapacity = 498
	statusCancelled  = 499
)

// statusTypes has the statuses below 500 that tell the type by themselves.
var statusTypes = map[int]escalation.Type{
	http.StatusUnauthorized:          escalation.Auth,
	http.StatusPaymentRequired:       escalation.Auth,
	http.StatusForbidden:             escalation.Auth,
	http.StatusProxyAuthRequired:     escalation.Auth,
	http.StatusNotFound:              escalation.Setup,
	http.StatusMethodNotAllowed:      escalation.Setup,
	http.StatusGone:                  escalation.Setup,
	http.StatusRequestEntityTooLarge: escalation.ContextOverflow,
	http.StatusRequestTimeout:        escalation.Unavailable,
	http.StatusConflict:              escalation.Unavailable,
	http.StatusFailedDependency:      escalation.Unavailable,
	statusNoCapacity:                 escalation.Unavailable,
	statusCancelled:                  escalation.Unavailable,
}

// Failure classifies the error. A time of day without a zone is taken to be in the zone of now.
func (e Error) Failure(now time.Time) *agents.Failure {
	said := e.Message + "\n" + e.Body
	stated := Reset(said, now)
	f := &agents.Failure{Type: e.failureType(said, !cmp.Or(e.Reset, stated).IsZero()), Message: e.Message}
	switch f.Type {
	case escalation.RateLimit:
		f.Reset = cmp.Or(e.Reset, retryAfter(e.RetryAfter, now), stated)
	case escalation.Unavailable:
		f.Reset = cmp.Or(retryAfter(e.RetryAfter, now), stated)
	}
	return f
}

// failureType goes by all that the provider said, and by whether that has a time at which a limit ends.
func (e Error) failureType(said string, resets bool) escalation.Type {
	switch capped := spendCap.MatchString(said); {
	case capped && resets:
		return escalation.RateLimit
	case capped, noCredit.MatchString(said), badLogin.MatchString(said):
		return escalation.Auth
	case tooLarge.MatchString(said):
		return escalation.ContextOverflow
	case e.Status == http.StatusTooManyRequests:
		return escalation.RateLimit
	case overflow.MatchString(said):
		return escalation.ContextOverflow
	case statusTypes[e.Status] != "":
		return statusTypes[e.Status]
	case e.Status >= http.StatusInternalServerError:
		return escalation.Unavailable
	case badModel.MatchString(said):
		return escalation.Setup
	case e.Status == 0 && limited.MatchString(said):
		return escalation.RateLimit
	case e.Status == 0 && down.MatchString(said):
		return escalation.Unavailable
	default:
		return escalation.Error
	}
}
