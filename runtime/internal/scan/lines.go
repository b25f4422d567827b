package scan

const (
	// block is how many bytes lineFeeds looks at in one round.
	block = 64
	// stretch is the most that LineFeeds scans ahead. It fits the nearest cache,
	// where the caller then finds its lines, and its offsets fit a uint16.
	stretch = 16 << 10
	// maxFeeds is the room for the line feeds of one stretch.
	maxFeeds = 256
	// longLine is the length from which it is quicker to seek each line's end alone.
	longLine = 512
)

// LineFeeds finds the line feeds of a text, for a reader that goes from its start to its end.
//
// A search for the end of one line stops after a number of rounds that the
// processor cannot predict. LineFeeds finds many in one pass that does not stop.
type LineFeeds struct {
	text    []byte
	scanned int  // how much of text has been searched
	sparse  bool // The last lines were long.

	// offsets[next:count] are the line feeds that the reader has not passed. They count from base.
	base, next, count int
	offsets           [maxFeeds]uint16
}

// Reset starts on a text. The part of it that is yet to be read must not change.
func (l *LineFeeds) Reset(text []byte) {
	l.text = text
	l.scanned, l.next, l.count = 0, 0, 0
	l.sparse = false
}

// Index returns what bytes.IndexByte(rest, '\n') does. Rest must be an end of the
// text, and no longer than in the call before.
func (l *LineFeeds) Index(rest []byte) int {
	from := len(l.text) - len(rest)
	for next := l.next; next < l.count; next++ {
		feed := l.base + int(l.offsets[next])
		if feed >= from {
			l.next = next
			return feed - from
		}
	}
	return l.scanAhead(from)
}

// Ahead is Index for the next few line feeds. Each lies at base plus its offset, from
// the start of the text. There are none only if rest has none. They last until the next call.
func (l *LineFeeds) Ahead(rest []byte) (base int, offsets []uint16) {
	if l.Index(rest) < 0 {
		return 0, nil
	}
	return l.base, l.offsets[l.next:l.count]
}

// scanAhead is Index for a reader that has passed all the line feeds found so far.
func (l *LineFeeds) scanAhead(from int) int {
	l.scanned = max(l.scanned, from)
	l.next, l.count = 0, 0
	for !l.sparse && len(l.text)-l.scanned >= block {
		ahead := l.text[l.scanned:]
		count, scanned := lineFeeds(&l.offsets, ahead[:min(len(ahead), stretch)])
		l.base, l.count = l.scanned, count
		l.scanned += scanned
		l.sparse = count*longLine < scanned
		if count > 0 {
			return l.base + int(l.offsets[0]) - from
		}
	}
	feed := To(l.text, l.scanned, '\n')
	if feed == len(l.text) {
		l.scanned = feed
		return -1
	}
	l.sparse = feed-from >= longLine
	l.scanned = feed + 1
	l.base, l.count = feed, 1
	l.offsets[0] = 0
	return feed - from
}
