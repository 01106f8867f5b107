package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// headroom is the least that the heap may grow by between collections.
const headroom = 24 << 20

// paceCollector collects a small heap less often than Go would, which saves
// time, and a large one more often, which saves memory. GOGC overrides it.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*headroom/(live[0].Value.Uint64()+1), 33), 400)))
	// The next collection frees this, and so has the pace set again.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
