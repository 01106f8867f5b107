package web

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ralphfactory/ralph-factory/factory"
)

// BenchmarkWatched runs 200 pipelines of 10 empty steps, while clients read
// the pipelines and the Asks as fast as they are answered.
func BenchmarkWatched(b *testing.B) {
	workflow := "steps:\n"
	for i := range 10 {
		workflow += fmt.Sprintf("  - {id: s%d, run: 'true'}\n", i)
	}
	for _, clients := range []int{0, 1, 20} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s := newSite(b)
				for i := range 200 {
					s.write(fmt.Sprintf("all/w%d.yaml", i), workflow)
				}
				b.StartTimer()
				stop := s.watch(clients)
				if _, err := s.factory.Submit(b.Context(), factory.Submission{Workflows: []string{"all"}}); err != nil {
					b.Error(err)
				}
				if _, err := s.factory.Follow(b.Context(), factory.FollowOptions{}); err != nil {
					b.Error(err)
				}
				b.StopTimer()
				stop()
				b.StartTimer()
			}
		})
	}
}

func (s *site) watch(clients int) (stop func()) {
	var (
		ended    atomic.Bool
		watching sync.WaitGroup
	)
	for range clients {
		watching.Go(func() {
			for !ended.Load() {
				s.get("/api/v1/pipelines")
				s.get("/api/v1/asks")
			}
		})
	}
	return func() {
		ended.Store(true)
		watching.Wait()
	}
}
