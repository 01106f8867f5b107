package launch

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

func TestResultFileHasALimit(t *testing.T) {
	file, whole := filepath.Join(t.TempDir(), "result"), `{"status": "complete"}`
	whole += strings.Repeat(" ", 1<<20-len(whole))
	testkit.Write(t, file, whole)
	if r := readResult(file, secret.Masker{}); r.Status != StatusComplete {
		t.Error("at the limit:", r.Fault)
	}
	testkit.Write(t, file, whole+" ")
	if r := readResult(file, secret.Masker{}); r.Fault == nil || !strings.Contains(r.Fault.Error(), "larger than 1 MiB") {
		t.Error("past the limit:", r.Fault)
	}
}

func FuzzResultFile(f *testing.F) {
	f.Add(`{"status": "failed", "failure_type": "rate_limit", "retry_after_seconds": 1e9, "chunks": ["a"], "usage": {"input_tokens": 1, "cost_usd": 0.5}}`)
	f.Add("\uFEFF {\"status\": \"complete\"} {}")
	file := filepath.Join(f.TempDir(), "result")
	f.Fuzz(func(t *testing.T, content string) {
		testkit.Write(t, file, content)
		before := time.Now()
		r := readResult(file, secret.Masker{})
		if _, err := json.Marshal([]any{r.Usage, r.Reset()}); err != nil {
			t.Fatal("it cannot be journalled:", err)
		}
		if r.Fault != nil && r.Status != "" || r.Insists() != "" && !r.Insists().Known() || r.Usage.Tokens() < 0 || !r.Reset().IsZero() && r.Reset().Before(before) {
			t.Fatalf("it took %+v", r)
		}
	})
}
