package proc

import (
	"context"
	"io"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestGaugeSeesWork(t *testing.T) {
	for name, c := range map[string]struct {
		work           string
		detached, want bool
	}{
		"computing":        {"while :; do :; done", false, true},
		"printing":         {"while :; do echo .; sleep 0.05; done", false, true},
		"hanging":          {"exec sleep 60", false, false},
		"the agent itself": {"while :; do echo .; sleep 0.05; done", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			gauge := Gauge{Owner: NewOwner(dir), Detached: c.detached}
			ctx, stop := context.WithCancel(t.Context())
			command := Command{Owner: gauge.Owner, Script: "echo $$ > pid; " + c.work, Dir: dir, Env: testkit.Env(t), Stdout: io.Discard, Stderr: io.Discard}
			var running sync.WaitGroup
			running.Go(func() { _, _ = Run(ctx, command) })
			defer running.Wait()
			defer stop()
			testkit.AwaitPID(t, filepath.Join(dir, "pid"))
			gauge.Busy(0)
			looks, busy := 3, false
			if c.want {
				looks = 200
			}
			for ; looks > 0 && !busy; looks-- {
				time.Sleep(50 * time.Millisecond)
				busy = gauge.Busy(2 * clockTick)
			}
			if busy != c.want {
				t.Errorf("busy: %v", busy)
			}
		})
	}
}
