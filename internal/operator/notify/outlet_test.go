package notify

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func sendTo(ctx context.Context, o Outlet, r workflows.Notify, m Message) error {
	send, err := o.Open(r)
	if err != nil {
		return err
	}
	return send(ctx, m)
}

func TestWebhook(t *testing.T) {
	requests := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.Redirect(w, r, "/", http.StatusFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		requests <- r.Header.Get("Authorization") + " " + string(body)
	}))
	defer server.Close()
	o := Outlet{Env: []string{"HOOK=" + server.URL, "TOKEN=t", "BAD=s3cret"}}
	m := Message{Event: "ask", Project: "p", Text: "<!channel> & co", Error: "```", Command: "factory asks"}

	for format, want := range map[string]string{
		"":      `Bearer t {"id":"","event":"ask",`,
		"slack": "Bearer t {\"text\":\"[p] &lt;!channel&gt; &amp; co\\n```\\n'''\\n```\\n`factory asks`\"}\n",
	} {
		r := workflows.Notify{Webhook: "${HOOK}", Format: format, Headers: map[string]string{"authorization": "Bearer ${TOKEN}"}}
		if err := sendTo(t.Context(), o, r, m); err != nil {
			t.Fatal(err)
		}
		if got := <-requests; !strings.HasPrefix(got, want) {
			t.Errorf("got %s", got)
		}
	}

	refused := func(address, want string) {
		err := sendTo(t.Context(), o, workflows.Notify{Webhook: address}, m)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v, want %q and no secret", address, err, want)
		}
	}
	refused("${HOOK}/s3cret", "302")
	refused("${UNSET}", "UNSET is not set")
	refused("${BAD}", "http or https")
	server.Close()
	refused("${HOOK}/s3cret", "refused")
}

func TestCommand(t *testing.T) {
	o := Outlet{Dir: t.TempDir(), Env: testkit.Env(t)}
	m := Message{Error: `"; touch x; $(touch x) '`}
	if err := sendTo(t.Context(), o, workflows.Notify{Command: `cat > in; printf %s "$RALPH_ERROR" > variable`}, m); err != nil {
		t.Fatal(err)
	}
	var got Message
	err := json.Unmarshal([]byte(testkit.Read(filepath.Join(o.Dir, "in"))), &got)
	if variable := testkit.Read(filepath.Join(o.Dir, "variable")); err != nil || got.Error != m.Error || variable != m.Error {
		t.Errorf("got %q and %q, %v", got.Error, variable, err)
	}

	if err := sendTo(t.Context(), o, workflows.Notify{Command: "echo no mail >&2; exit 7"}, m); err == nil || !strings.Contains(err.Error(), "exit status 7 | no mail") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := sendTo(ctx, o, workflows.Notify{Command: "trap '' TERM; sleep 600"}, m); err == nil || !strings.Contains(err.Error(), "stopped") {
		t.Errorf("got %v", err)
	}
}
