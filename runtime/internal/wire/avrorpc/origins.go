package avrorpc

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
	"github.com/flumec/flumec/runtime/sink"
)

// originsKey is the entry of a call's metadata that says where its events lay in the
// sender's channel. Flume reads the map and passes over it. The value is, for each origin:
//
//	epoch, 8 bytes little-endian | first position, a long | count of events, a long
const originsKey = "flumec.origins"

const epochSize = 8

// appendMetadata appends a call's map. It encodes the value in scratch, which it returns.
func appendMetadata(dst, scratch []byte, origins []sink.Origin) (_, value []byte) {
	value = scratch[:0]
	for _, origin := range origins {
		value = binary.LittleEndian.AppendUint64(value, origin.Epoch)
		value = binary.AppendVarint(value, int64(origin.First))
		value = binary.AppendVarint(value, int64(origin.Events))
	}
	if len(origins) > 0 {
		dst = binary.AppendVarint(dst, 1)
		dst = appendString(dst, originsKey)
		dst = binary.AppendVarint(dst, int64(len(value)))
		dst = append(dst, value...)
	}
	return append(dst, 0), value
}

// ParseOrigins appends the origins of a call that has so many events. It fails unless they
// name exactly those.
func ParseOrigins(origins []sink.Origin, encoded []byte, events int) ([]sink.Origin, error) {
	r := Reader{Rest: encoded}
	left := int64(events)
	for n := 0; len(r.Rest) > 0; n++ {
		if n == rpcclient.MaxOrigins {
			return nil, fmt.Errorf("%s has more than %d entries", originsKey, rpcclient.MaxOrigins)
		}
		epochBytes := r.Fixed(epochSize)
		first := r.Long()
		count := r.Long()
		if r.Err != nil {
			return nil, fmt.Errorf("%s: %w", originsKey, r.Err)
		}
		epoch := binary.LittleEndian.Uint64(epochBytes)
		if epoch == 0 || first < 0 || count < 1 || first > math.MaxInt64-count {
			return nil, fmt.Errorf("%s has a number that is out of range", originsKey)
		}
		if count > left {
			return nil, fmt.Errorf("%s names more than the call's %d events", originsKey, events)
		}
		left -= count
		origins = append(origins, sink.Origin{Epoch: epoch, First: uint64(first), Events: int(count)})
	}
	if left > 0 {
		return nil, fmt.Errorf("%s names fewer than the call's %d events", originsKey, events)
	}
	return origins, nil
}
