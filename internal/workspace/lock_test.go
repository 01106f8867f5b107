package workspace

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestLockKeepsOthersOutWhileItsTreeIsRemoved(t *testing.T) {
	f := newFixture(t, "")
	must(t, f.tree.Locked(t.Context(), func() error {
		must(t, f.tree.Remove(t.Context()))
		hurried, cancel := context.WithCancel(t.Context())
		cancel()
		if f.repo.Tree("p", "").Locked(hurried, func() error { return nil }) == nil {
			t.Error("a second holder got the lock")
		}
		return nil
	}))
	f.checkout.Expect("ls .git/ralph-locks", listLock)
}

// Each holder deletes the lock's file, since the tree does not exist.
func TestLockHasOneHolderThoughItsFileComesAndGoes(t *testing.T) {
	f := newFixture(t, "")
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 20 {
				err := f.repo.Tree("gone", "").Locked(t.Context(), func() error {
					defer holders.Add(-1)
					if holders.Add(1) > 1 {
						return errors.New("two hold the lock")
					}
					time.Sleep(200 * time.Microsecond) // It gives another the chance to come in.
					return nil
				})
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
}
