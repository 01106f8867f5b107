package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
)

// BenchmarkWatched runs 200 pipelines of 10 empty steps, while clients read
// the pipelines and the Asks as fast as they are answered. Its cpu-s/op is this
// process's: the Router, the worker, the server and the clients, but not the steps.
func BenchmarkWatched(b *testing.B) {
	workflow := "steps:\n"
	for i := range 10 {
		workflow += fmt.Sprintf("  - {id: s%d, run: 'true'}\n", i)
	}
	for _, clients := range []int{0, 1, 20} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			before := cpuSeconds(b)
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
			b.ReportMetric((cpuSeconds(b)-before)/float64(b.N), "cpu-s/op")
		})
	}
}

func cpuSeconds(b *testing.B) float64 {
	b.Helper()
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		b.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()).Seconds()
}

// read takes a response without keeping it, so that the client costs little.
func (s *site) read(path string) {
	response := s.open(http.MethodGet, path, "")
	if _, err := io.Copy(io.Discard, response.Body); errors.Join(err, response.Body.Close()) != nil || response.StatusCode != http.StatusOK {
		s.t.Errorf("%s: %s, %v", path, response.Status, err)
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
				s.read("/api/v1/pipelines")
				s.read("/api/v1/asks")
			}
		})
	}
	return func() {
		ended.Store(true)
		watching.Wait()
	}
}
