package sql

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"
)

// place is how far the source has read. An index alone cannot say that, since more
// rows with the same index may come later, as in a column that counts seconds. So
// the source asks for that index again, and knows the rows that it has sent.
//
// A place that a checkpoint holds never changes. Later places may share its array
// of rows, to which they only append.
type place struct {
	index string
	// inclusive is set if rows lists what was sent of index. Otherwise, as with
	// start.from or an index from Flume, all its rows count as sent.
	inclusive bool
	// rows are the fingerprints of the sent rows that the next query may return.
	rows []uint64
	// ties is how many of those have exactly this index.
	ties int
	// tally is set in a checkpoint's place, if a channel has a use for claims.
	tally tally
}

func fingerprint(text []byte) uint64 {
	h := fnv.New64a()
	_, _ = h.Write(text) // It cannot fail.
	return h.Sum64()
}

// sentLayout is the version, the fingerprint of the index, inclusive, ties, and the
// rows. Flume, or an operator, may move the index and leave this text as it was.
// The fingerprint shows that it then no longer applies.
const sentLayout = "2 %x %t %d %s"

// sent returns all but the index as text, for the status file.
func (p *place) sent() string {
	if len(p.rows) == 0 {
		return ""
	}
	packed := make([]byte, 0, 8*len(p.rows))
	for _, row := range p.rows {
		packed = binary.BigEndian.AppendUint64(packed, row)
	}
	return fmt.Sprintf(sentLayout, fingerprint([]byte(p.index)), p.inclusive, p.ties, base64.StdEncoding.EncodeToString(packed))
}

// parsePlace is the reverse of sent. Text that is not for this index is ignored.
func parsePlace(index, sent string) *place {
	p := &place{index: index}
	var owner uint64
	var rows string
	_, scanErr := fmt.Sscanf(sent, sentLayout, &owner, &p.inclusive, &p.ties, &rows)
	packed, decodeErr := base64.StdEncoding.DecodeString(rows)
	if scanErr != nil || decodeErr != nil || len(packed)%8 != 0 || p.ties < 0 || owner != fingerprint([]byte(index)) {
		return &place{index: index}
	}
	for row := range slices.Chunk(packed, 8) {
		p.rows = append(p.rows, binary.BigEndian.Uint64(row))
	}
	return p
}
