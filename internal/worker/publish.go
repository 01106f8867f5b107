package worker

import (
	"encoding/json"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// maxInFlight keeps output from filling the connection to a server that
// has stopped reading, which would block whoever sends next.
const maxInFlight = 1 << 20

// publish sends a batch, unless the server is behind with the earlier ones.
func (w *Worker) publish(batch protocol.Batch) bool {
	w.mu.Lock()
	conn := w.conn
	w.mu.Unlock()
	data, err := json.Marshal(batch)
	if err != nil || conn == nil || w.inFlight.Load() > maxInFlight || conn.Publish(w.opts.Subjects.Output(batch.Job.Pipeline), data) != nil {
		return false
	}
	w.inFlight.Add(int64(len(data)))
	go func() {
		_ = conn.FlushTimeout(time.Minute) // It also returns when the connection is closed.
		w.inFlight.Add(-int64(len(data)))
	}()
	return true
}
