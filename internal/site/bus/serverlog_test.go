package bus

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// Not every failure can be brought about in a test, so this one reads the server's source.
func TestTheServerStillWordsItsWriteFailuresSo(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/nats-io/nats-server/v2/server").Output()
	if err != nil {
		t.Fatal(err)
	}
	source := testkit.Read(filepath.Join(strings.TrimSpace(string(dir)), "stream.go"))
	for _, words := range writeFailures {
		call := regexp.MustCompile(`\.(Errorf|Warnf)\("[^"]*` + regexp.QuoteMeta(words) + `[^"]*",.* err\)`)
		if !call.MatchString(source) {
			t.Errorf("the server's stream.go logs no %q with the cause as its last argument", words)
		}
	}
}

func TestAFailedWriteBreaksTheLink(t *testing.T) {
	dir := newStore(t)
	link := New(Options{Dir: dir, Service: naming("host")})
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	err := link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		js, err := jetstream.New(conn)
		if err != nil {
			return err
		}
		// A small stream has small files, so the server soon needs a new one.
		if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "S", MaxBytes: 100 << 10}); err != nil {
			return err
		}
		if err := os.RemoveAll(dir.Streams()); err != nil {
			return err
		}
		for range 20 {
			if _, err := js.Publish(ctx, "S", make([]byte, 20<<10)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil || !strings.HasPrefix(err.Error(), "the journal cannot be written") || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
}
