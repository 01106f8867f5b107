package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	resultVariable = "RALPH_RESULT_FILE"
	maxResultFile  = 1 << 20
)

// The statuses that a report can have.
const (
	StatusComplete = "complete"
	StatusFailed   = "failed"
	StatusBlocked  = "blocked"
	// StatusContinue is how an iteration of a loop says that work remains.
	StatusContinue = "continue"
)

// Report is what a process wrote to its result file. Other fields are ignored.
type Report struct {
	Status      string          `json:"status"`
	Summary     string          `json:"summary"`
	Error       string          `json:"error"`
	FailureType escalation.Type `json:"failure_type"`
	Verdict     string          `json:"verdict"`
	Findings    string          `json:"findings"`
	// ChangedChecks is the agent's reason for changing tests or other checks.
	ChangedChecks string   `json:"changed_checks"`
	RetryAfter    float64  `json:"retry_after_seconds"`
	Chunks        []string `json:"chunks"`
	// Model prices a Usage that has no cost.
	Model string      `json:"model"`
	Usage meter.Usage `json:"usage"`

	// Fault is why the file could not be read. The other fields are then empty.
	Fault error `json:"-"`
}

// result reads the job's result file.
func (s *Shell) result() Report {
	path := s.env[resultVariable]
	if _, err := os.Readlink(path); err == nil && s.confined.setting != nil {
		return Report{Fault: errors.New("the result file cannot be read: it is a link")}
	}
	return readResult(path, s.Masker)
}

// readResult reads a result file. A missing or empty one says nothing.
func readResult(path string, masker secret.Masker) Report {
	var r Report
	if err := r.read(path, masker); err != nil {
		return Report{Fault: fmt.Errorf("the result file cannot be read: %w", err)}
	}
	return r
}

func (r *Report) read(path string, masker secret.Masker) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > maxResultFile:
		return fmt.Errorf("it is larger than %d MiB", maxResultFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(masker.Bytes(data), []byte("\uFEFF")))
	if len(data) == 0 {
		return nil
	}
	if data[0] != '{' {
		return fmt.Errorf("it must hold one JSON object, and holds %q", text.Head(string(data), 100))
	}
	if err := json.Unmarshal(data, r); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	return r.validate()
}

func (r *Report) validate() error {
	statuses := []string{StatusComplete, StatusFailed, StatusBlocked, StatusContinue}
	switch u := r.Usage; {
	case r.Status != "" && !slices.Contains(statuses, r.Status):
		return fmt.Errorf("unknown status %q%s", text.Head(r.Status, 100), text.Choices(r.Status, statuses))
	case r.FailureType != "" && !r.FailureType.Known():
		return fmt.Errorf("unknown failure_type %q%s", text.Head(string(r.FailureType), 100), text.Choices(string(r.FailureType), escalation.Types()))
	case min(u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens) < 0 ||
		!plausible(float64(max(u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens))) || u.CostUSD != nil && !plausible(*u.CostUSD):
		return errors.New("its usage is negative, or impossibly large")
	case u.NotionalUSD < 0 || u.NotionalUSD > 0 && (u.CostUSD == nil || u.NotionalUSD > *u.CostUSD):
		return errors.New("its notional_usd is not a part of its cost_usd")
	case r.RetryAfter < 0 || r.RetryAfter > 1e9:
		return errors.New("its retry_after_seconds is negative, or impossibly large")
	default:
		return nil
	}
}

// plausible keeps out amounts that would make a pipeline's sums go back or overflow.
func plausible(amount float64) bool { return amount >= 0 && amount < 1e12 }

// Insists returns the type of failure that the report insists on, whatever the exit status, or "".
func (r Report) Insists() escalation.Type {
	if r.Status == StatusBlocked {
		return escalation.Blocked
	}
	return r.FailureType
}

// Declared returns the reason for changing the checks as one bounded line, or "".
func (r Report) Declared() string { return text.Head(text.Line(r.ChangedChecks), MaxQuote) }

// Failed reports whether the process owns up to a failure.
func (r Report) Failed() bool { return r.Status == StatusFailed || r.Status == "" && r.Error != "" }

// Reason returns what the process says went wrong, or "".
func (r Report) Reason() string { return cmp.Or(r.Error, r.Summary) }

// Reset returns when a limit ends, or zero if the report does not say.
func (r Report) Reset() time.Time {
	if r.RetryAfter == 0 {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(r.RetryAfter * float64(time.Second)))
}
