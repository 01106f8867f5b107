package mockmodel

import (
	"fmt"
	"net/http"
	"strconv"
)

// Fault is a way for a reply to go wrong.
type Fault string

// These faults are HTTP errors, with the status and body that the request's
// provider gives them.
const (
	ContextOverflow Fault = "context overflow"
	RateLimit       Fault = "rate limit"
	// NoCredit is an account with nothing left to spend. OpenAI and Google send it as a 429.
	NoCredit     Fault = "no credit"
	Unauthorized Fault = "unauthorized"
	Overloaded   Fault = "overloaded"
	ServerError  Fault = "server error"
)

// These faults are of the connection.
const (
	// Cut sends the first half of the turn's reply, and drops the connection.
	Cut Fault = "cut"
	// EndEarly sends the first half, and ends the response as if it were whole.
	EndEarly Fault = "end early"
	// Hang sends nothing until the client or the test gives up.
	Hang Fault = "hang"
)

// refusal is an HTTP error. Each provider has its own names for kind and code.
type refusal struct {
	status              int
	kind, code, message string
}

var anthropicRefusals = map[Fault]refusal{
	ContextOverflow: {400, "invalid_request_error", "", "prompt is too long: 1050000 tokens > 1000000 maximum"},
	RateLimit:       {429, "rate_limit_error", "", "This request would exceed the rate limit for your organization."},
	NoCredit:        {400, "invalid_request_error", "", "Your credit balance is too low to access the Anthropic API."},
	Unauthorized:    {401, "authentication_error", "", "invalid x-api-key"},
	Overloaded:      {529, "overloaded_error", "", "Overloaded"},
	ServerError:     {500, "api_error", "", "Internal server error"},
}

var openAIRefusals = map[Fault]refusal{
	ContextOverflow: {400, "invalid_request_error", "context_length_exceeded", "Your input exceeds the context window of this model."},
	RateLimit:       {429, "tokens", "rate_limit_exceeded", "Rate limit reached on tokens per min (TPM)."},
	NoCredit:        {429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."},
	Unauthorized:    {401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided."},
	Overloaded:      {503, "server_error", "server_is_overloaded", "Our servers are currently overloaded. Please try again later."},
	ServerError:     {500, "server_error", "", "The server had an error while processing your request."},
}

var geminiRefusals = map[Fault]refusal{
	ContextOverflow: {400, "INVALID_ARGUMENT", "", "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576)."},
	RateLimit:       {429, "RESOURCE_EXHAUSTED", "", "You exceeded your current quota, please check your plan and billing details."},
	NoCredit:        {429, "RESOURCE_EXHAUSTED", "", "Your prepayment credits are depleted. Please go to AI Studio to manage your project and billing."},
	Unauthorized:    {401, "UNAUTHENTICATED", "", "Request had invalid authentication credentials."},
	Overloaded:      {503, "UNAVAILABLE", "", "The model is overloaded. Please try again later."},
	ServerError:     {500, "INTERNAL", "", "An internal error has occurred."},
}

func refuse(w http.ResponseWriter, protocol Protocol, turn Turn) {
	seconds := int(turn.RetryAfter.Seconds())
	if seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	switch protocol {
	case Anthropic:
		r := anthropicRefusals[turn.Fault]
		writeJSON(w, r.status, object{"type": "error", "error": object{"type": r.kind, "message": r.message}, "request_id": "req_mock"})
	case Gemini:
		r := geminiRefusals[turn.Fault]
		body := object{"code": r.status, "status": r.kind, "message": r.message}
		if turn.Fault == RateLimit {
			body["details"] = geminiQuota(seconds)
		}
		writeJSON(w, r.status, object{"error": body})
	default:
		r := openAIRefusals[turn.Fault]
		body := object{"type": r.kind, "code": nil, "param": nil, "message": r.message}
		if r.code != "" {
			body["code"] = r.code
		}
		if seconds > 0 {
			body["message"] = fmt.Sprintf("%s Please try again in %ds.", r.message, seconds)
		}
		writeJSON(w, r.status, object{"error": body})
	}
}

// geminiQuota names a limit by the minute, and the wait if there is one.
func geminiQuota(seconds int) []object {
	details := []object{{
		"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
		"violations": []object{{"quotaId": "GenerateRequestsPerMinutePerProjectPerModel"}},
	}}
	if seconds > 0 {
		details = append(details, object{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprint(seconds, "s")})
	}
	return details
}
