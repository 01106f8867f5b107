package worker

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestCrewRunsAllWorkAtOnceAndLeavesNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It fails if work waits for other work, or if a goroutine stays.
		c := newCrew()
		var done atomic.Int64
		for _, wave := range []int{3, 8, 2} {
			var all sync.WaitGroup
			all.Add(wave)
			for range wave {
				c.Go(func() {
					all.Done()
					all.Wait()
					done.Add(1)
				})
			}
			c.Wait()
		}
		if done.Load() != 13 {
			t.Errorf("Wait returned after %d of 13", done.Load())
		}
		time.Sleep(2 * idleTime) // The clock is the bubble's own.
	})
}
