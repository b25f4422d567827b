package datetime

import (
	"sync"
	"time"
)

// abbreviations are the zone names that both dialects read. A name comes before
// those that are its prefixes.
var abbreviations = [...]struct {
	name, id string
	hours    int
}{
	{"UTC", "UTC", 0}, {"UT", "UTC", 0}, {"GMT", "UTC", 0},
	{"EST", "America/New_York", -5}, {"EDT", "America/New_York", -4},
	{"CST", "America/Chicago", -6}, {"CDT", "America/Chicago", -5},
	{"MST", "America/Denver", -7}, {"MDT", "America/Denver", -6},
	{"PST", "America/Los_Angeles", -8}, {"PDT", "America/Los_Angeles", -7},
}

const (
	maxZoneIDLen = 32
	// maxCachedZones has room for the database, and bounds what bad input adds.
	maxCachedZones = 4096
)

var zoneCache struct {
	sync.RWMutex
	byID map[string]*time.Location // nil for an id that is not a zone
}

func isZoneIDByte(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' <= 9 || c == '/' || c == '_' || c == '-' || c == '+'
}

// findZone returns a zone of the database, or nil.
func findZone(id []byte) *time.Location {
	zoneCache.RLock()
	loc, known := zoneCache.byID[string(id)]
	zoneCache.RUnlock()
	if known || id[0]-'A' >= 26 || string(id) == "Local" {
		return loc
	}
	loc, _ = time.LoadLocation(string(id))
	zoneCache.Lock()
	defer zoneCache.Unlock()
	if zoneCache.byID == nil || len(zoneCache.byID) >= maxCachedZones {
		zoneCache.byID = map[string]*time.Location{}
	}
	zoneCache.byID[string(id)] = loc
	return loc
}
