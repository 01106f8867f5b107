package web

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCrowdSharesFreshReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost, span = 20 * time.Millisecond, 10 * time.Second
		c, start := newCoalescer(t.Context()), time.Now()
		var busy time.Duration
		read := func(context.Context) ([]byte, error) {
			began := time.Now()
			time.Sleep(cost)
			busy += cost
			return began.MarshalBinary()
		}
		var clients sync.WaitGroup
		for i := range 100 {
			clients.Go(func() {
				for time.Sleep(time.Duration(i) * time.Millisecond); time.Since(start) < span; {
					called, began := time.Now(), time.Time{}
					if body, err := c.do(t.Context(), "key", read); err != nil || began.UnmarshalBinary(body) != nil || began.Before(called) {
						t.Errorf("a call at %v got a read from %v, and %v", called, began, err)
						return
					}
				}
			})
		}
		clients.Wait()
		if most := span/(restFactor+1) + cost; busy > most {
			t.Errorf("reads took %v, want at most %v", busy, most)
		}
		time.Sleep(mostRest)
		synctest.Wait()
		if len(c.next) > 0 {
			t.Error("an idle key is kept")
		}
	})
}
