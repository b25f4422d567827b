package agent

import (
	"os"
	"runtime"
	"runtime/debug"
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
		// The next collection is due when what is alive has grown by the present percentage.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		percent := garbagePercent(stats.NextGC * 100 / uint64(100+present))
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
