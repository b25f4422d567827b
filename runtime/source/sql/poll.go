package sql

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// maxTies bounds a page that grows past max.rows to hold all rows of one index.
const maxTies = 1 << 20

// poll puts the next page, and reports whether more rows may be waiting.
func (s *Source) poll(ctx context.Context) (more bool, err error) {
	if s.query.column == "" {
		return s.pollByCount(ctx)
	}
	w, cut, err := s.readFresh(ctx)
	if err != nil {
		return false, err
	}
	s.env.Working()
	if len(w.fresh) == 0 {
		return false, nil
	}
	return cut, s.put(ctx, w.fresh, w.advance, w.preview)
}

// pollByCount is poll for an index that counts rows.
func (s *Source) pollByCount(ctx context.Context) (more bool, err error) {
	counted, err := count(s.place.index)
	if err != nil {
		return false, err
	}
	cut, err := s.read(ctx, bound{index: s.place.index}, s.maxRows())
	if err != nil {
		return false, err
	}
	s.env.Working()
	rows := make([]int, len(s.page.rows))
	for n := range rows {
		rows[n] = n
	}
	advance := func(done int) place { return place{index: strconv.FormatInt(counted+int64(done), 10)} }
	return cut && s.query.moves(), s.put(ctx, rows, advance, advance)
}

// readFresh reads a page that has rows to send, if there are any.
func (s *Source) readFresh(ctx context.Context) (w *walk, cut bool, err error) {
	// The rows that were sent of the last index come again, and need room too. To
	// double the limit keeps a long run of them from being read many times over.
	limit := s.maxRows()
	if limit > 0 {
		limit = int64(s.place.ties) + max(limit, int64(s.place.ties))
	}
	from := bound{index: s.place.index, inclusive: s.place.inclusive}
	for {
		cut, err = s.read(ctx, from, limit)
		if err != nil {
			return nil, false, err
		}
		if cut && s.page.unordered {
			return nil, false, fmt.Errorf("the rows are not in rising order of the index, so some would be skipped: end the query with ORDER BY %s", s.query.column)
		}
		w = s.newWalk(cut)
		if from.inclusive == s.place.inclusive {
			s.place = w.place // That forgets the rows that are gone.
		}
		switch {
		case cut && !s.query.closed && len(s.place.rows) >= max(maxTies, s.config.MaxRows):
			return nil, false, fmt.Errorf("%d rows or more have the same index: raise max.rows, or use a column that tells them apart", len(s.place.rows))
		case len(w.fresh) > 0 || !cut:
			return w, cut, nil
		case !s.query.closed:
			limit *= 2
		case from.inclusive:
			// The query's own limit may be filled with sent rows, so look past them.
			from.inclusive = false
		default:
			return w, cut, nil
		}
	}
}

// put puts some rows of the page. Advance gives the place for when so many are put,
// and preview gives the same for rows that may not be.
func (s *Source) put(ctx context.Context, rows []int, advance, preview func(done int) place) error {
	s.compareHeld(rows)
	for start := 0; start < len(rows); start += s.config.BatchSize {
		b := s.out.NewBatch()
		var digits [20]byte
		now := b.Copy(strconv.AppendInt(digits[:0], time.Now().UnixMilli(), 10))
		headers := append(b.NewHeaders(1), event.Header{Name: "timestamp", Value: now})
		batch := rows[start:min(start+s.config.BatchSize, len(rows))]
		for _, n := range batch {
			b.Add(headers, b.Copy(s.page.body(n)))
		}
		s.addRun(b, batch, func(n int) place { return preview(start + n) })
		receipt, err := s.out.Put(ctx, b)
		if receipt.Events > 0 {
			s.claims.count(&s.page, batch[:receipt.Events])
			s.reach(advance(start+receipt.Events), receipt.Mark)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reach records that every row up to a place has been put, with the given mark.
func (s *Source) reach(next place, mark source.Mark) {
	if next.index != s.place.index {
		s.history.rewrites = 0
	}
	s.history.hasTies = s.history.hasTies || next.ties > 1
	next.tally = s.claims.tally
	s.place = next
	s.lastMark = mark
	s.position.add(checkpoint{mark, &next})
}
