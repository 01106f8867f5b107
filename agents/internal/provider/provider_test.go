package provider

import (
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

var now = time.Date(2030, time.December, 30, 10, 0, 0, 0, time.UTC)

func TestFailureTypes(t *testing.T) {
	for e, want := range map[Error]escalation.Type{
		{Status: 429, Body: `{"code": "insufficient_quota"}`}:                escalation.Auth,
		{Status: 429, Message: "You exceeded your current quota"}:            escalation.RateLimit,
		{Status: 400, Message: "Your credit balance is too low"}:             escalation.Auth,
		{Status: 400, Message: "API key not valid."}:                         escalation.Auth,
		{Status: 400, Message: "prompt is too long: 9 tokens > 8 maximum"}:   escalation.ContextOverflow,
		{Message: "This model's maximum context length is 8 tokens."}:        escalation.ContextOverflow,
		{Status: 400, Message: "messages: roles must alternate, rate limit"}: escalation.Error,
		{Status: 429, Message: "Your prepayment credits are depleted."}:      escalation.Auth,
		{Message: "Too Many Requests"}:                                       escalation.RateLimit,
		{Message: "fetch failed: ECONNREFUSED"}:                              escalation.Unavailable,
		{Status: 400, Message: "the tool timed out"}:                         escalation.Error,

		{Status: 400, Message: "You have reached your specified API usage limits. You will regain access on 2031-01-01 at 00:00 UTC."}: escalation.RateLimit,
		{Status: 429, Message: "You've hit your monthly spend limit", Reset: now.Add(time.Hour)}:                                       escalation.RateLimit,

		{Status: 400, Message: "You have reached your specified workspace API usage limits."}:          escalation.Auth,
		{Status: 429, Message: "Your project has exceeded its monthly spending cap.", RetryAfter: "5"}: escalation.Auth,
		{Status: 429, Body: `{"code": "organization_spend_limit_exceeded"}`}:                           escalation.Auth,
		{Status: 429, Body: `{"code": "credit_balance_exhausted"}`}:                                    escalation.Auth,
		{Status: 429, Message: "Quota exceeded for metric: free_tier_requests, limit: 0"}:              escalation.Auth,
		{Status: 429, Message: "Quota exceeded for metric: free_tier_requests, limit: 10"}:             escalation.RateLimit,
		{Status: 400, Message: "This organization has been disabled."}:                                 escalation.Auth,
		{Status: 400, Message: "User location is not supported for the API use."}:                      escalation.Auth,
		{Status: 429, Message: "Request too large for m on tokens per min"}:                            escalation.ContextOverflow,
		{Status: 429, Message: "Too many tokens, please wait"}:                                         escalation.RateLimit,
		{Status: 400, Message: "Input is too long for requested model."}:                               escalation.ContextOverflow,
		{Status: 400, Message: "the request exceeds the available context size"}:                       escalation.ContextOverflow,
		{Status: 400, Message: "Model Not Exist"}:                                                      escalation.Setup,
		{Status: 400, Message: "The 'm' model is not supported with this account."}:                    escalation.Setup,
		{Status: 400, Message: "m does not support tools"}:                                             escalation.Setup,

		{Status: 498}: escalation.Unavailable,
		{Status: 401}: escalation.Auth,
		{Status: 404}: escalation.Setup,
		{Status: 529}: escalation.Unavailable,
	} {
		if got := e.Failure(now).Type; got != want {
			t.Errorf("%+v: got %s, want %s", e, got, want)
		}
	}
}

func TestReset(t *testing.T) {
	for message, want := range map[string]string{
		"Please try again in 2s.":                        "2030-12-30T10:00:02Z",
		"Please retry in 1m30.5s":                        "2030-12-30T10:01:30.5Z",
		"try again in 1 day 2 hours and 5 minutes.":      "2030-12-31T12:05:00Z",
		`{"retryDelay": "40s"}`:                          "2030-12-30T10:00:40Z",
		`{"resets_at": 1924862400}`:                      "2030-12-30T12:00:00Z",
		"You've hit your limit · resets 12:25pm (UTC)":   "2030-12-30T12:25:00Z",
		"resets 3am (Asia/Tokyo)":                        "2030-12-30T18:00:00Z",
		"resets 03:00 (Asia/Tokyo)":                      "2030-12-30T18:00:00Z",
		"resets 12am (America/Los_Angeles)":              "2030-12-31T08:00:00Z",
		"resets Jan 2, 9am (Europe/Berlin)":              "2031-01-02T08:00:00Z",
		"or try again at 9:58 AM.":                       "2030-12-30T09:58:00Z",
		"or try again at Jan 3rd, 2031 1:17 PM.":         "2031-01-03T13:17:00Z",
		"regain access on 2031-01-01 at 00:00 UTC.":      "2031-01-01T00:00:00Z",
		"Please try again later.":                        "",
		"resets 3am (Nowhere/Atlantis)":                  "",
		"connection reset 5 times; try again in a while": "",
	} {
		got := ""
		if at := Reset(message, now); !at.IsZero() {
			got = at.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestRetryAfterOutranksTheMessage(t *testing.T) {
	for _, header := range []string{"3600", "Mon, 30 Dec 2030 11:00:00 GMT"} {
		if got := (Error{Status: 429, Message: "try again in 2s", RetryAfter: header}).Failure(now).Reset; !got.Equal(now.Add(time.Hour)) {
			t.Errorf("%q: got %v", header, got)
		}
	}
}
