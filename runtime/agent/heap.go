package agent

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// maxGarbage is how far the heap may grow past what is alive, unless that is less
	// than leastPercent of it.
	maxGarbage   = 32 << 20
	leastPercent = 10
)

// boundGarbage keeps the process near the size that its channels allow. By default
// the collector lets a heap double, and a full channel would take twice its bytes.
func boundGarbage() {
	if os.Getenv("GOGC") == "" {
		adjustAfterCollection(100)
	}
}

func adjustAfterCollection(present int) {
	// Nothing refers to this, so the next collection finds it. Being larger than a tiny
	// object, it shares its memory with no other.
	bait := new([32]byte)
	runtime.AddCleanup(bait, func(present int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		percent := garbagePercent(live[0].Value.Uint64())
		if percent != present {
			debug.SetGCPercent(percent)
		}
		adjustAfterCollection(percent)
	}, present)
}

func garbagePercent(liveBytes uint64) int {
	percent := 100 * maxGarbage / max(liveBytes, maxGarbage)
	return max(int(percent), leastPercent)
}
