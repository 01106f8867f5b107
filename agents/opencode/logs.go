package opencode

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// ReadStderr reads OpenCode's logs. Only they name the model, and tell of the
// retries, which no setting limits and which may wait for hours.
func (s *stream) ReadStderr(line []byte) (routine bool) {
	if !bytes.HasPrefix(line, []byte("timestamp=")) {
		s.printedUsage = s.printedUsage || bytes.HasPrefix(line, []byte("opencode run ["))
		return false
	}
	entry := parseLog(line)
	switch entry["message"] {
	case "created":
		if s.Conversation.ID == "" {
			s.Conversation.ID = entry["id"]
		}
	case "loop":
		s.retry = retry{}
	case "stream":
		s.retry.waiting = false
		if entry["mode"] != "subagent" && entry["small"] != "true" {
			s.model = entry["providerID"] + "/" + entry["modelID"]
			s.Subscription = signedIn(s.getenv, entry["providerID"])
		}
	case "stream error":
		if entry["small"] != "true" {
			s.requestFailed(entry)
		}
	case "failed":
		s.internal = entry["error"]
	case "server unavailable":
		s.Obstacle("the MCP server " + entry["key"] + " failed to start")
	default:
		return entry["level"] != "ERROR"
	}
	return true
}

// retry is a request that keeps failing.
type retry struct {
	failure *agents.Failure
	count   int
	// waiting stays set until the request is made again.
	waiting bool
}

func (r retry) hopeless() bool {
	return r.count > headless.Retries || r.waiting && time.Until(r.failure.Reset) > headless.Patience
}

func (s *stream) requestFailed(entry map[string]string) {
	message := strings.TrimPrefix(entry["error.error"]+entry["error.error.message"], "AI_APICallError: ")
	s.Trouble(message)

	// The log has no status, but what OpenCode tries again is a limit or an outage.
	f := provider.Error{Message: message}.Failure(provider.Now(s.getenv))
	switch {
	case f.Type == escalation.Error:
		f.Type = escalation.Unavailable
	// These are OpenAI's words for no credit, and Google's for any limit.
	case strings.Contains(message, "exceeded your current quota") && f.Reset.IsZero() && !strings.Contains(entry["providerID"]+message, "google"):
		f.Type = escalation.Auth
	}
	s.retry = retry{failure: f, count: s.retry.count + 1, waiting: true}
}

var logField = regexp.MustCompile(`([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)`)

// parseLog reads a line of key=value pairs.
func parseLog(line []byte) map[string]string {
	entry := map[string]string{}
	for _, field := range logField.FindAllStringSubmatch(string(line), -1) {
		key, value := field[1], field[2]
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
		if _, seen := entry[key]; !seen {
			entry[key] = value
		}
	}
	return entry
}
