package sql

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"strconv"
)

// page is the result of one query. It is read whole, so that a full channel
// never holds a query open.
type page struct {
	text []byte // each row's body, then its index
	rows []row
	// unordered is set if the index fell from one row to the next. Then highest is its peak.
	unordered bool
	highest   int
	// exact is set if indexes that are equal to the server have the same text.
	exact bool
	timed bool // The index is a time.
}

type row struct{ start, middle, end int }

func (p *page) body(n int) []byte  { return p.text[p.rows[n].start:p.rows[n].middle] }
func (p *page) index(n int) []byte { return p.text[p.rows[n].middle:p.rows[n].end] }

func (p *page) hasIndex(n int, index string) bool { return string(p.index(n)) == index }

// read runs the query into s.page, and reports whether a limit may have cut the result
// short. Of a query with its own limit, there is no telling.
func (s *Source) read(ctx context.Context, from bound, limit int64) (cut bool, err error) {
	if s.indexKind != nil {
		from.kind = *s.indexKind
		err = s.run(ctx, from, limit)
	} else {
		err = s.runFirst(ctx, from, limit)
	}
	n := len(s.page.rows)
	return n > 0 && (s.query.closed || int64(n) == limit), err
}

// runFirst is run while the type of the index is unknown, which only a result tells.
func (s *Source) runFirst(ctx context.Context, from bound, limit int64) error {
	err := s.run(ctx, from, limit)
	if err != nil && s.indexKind == nil && s.query.column != "" && number.MatchString(from.index) {
		// Some servers refuse to compare text with a number.
		from.kind = characters
		if s.run(ctx, from, limit) != nil {
			return err
		}
		err = nil
	}
	if err != nil || s.indexKind == nil || s.indexKind.isBound() == from.kind.isBound() && *s.indexKind != blob {
		return err
	}
	from.kind = *s.indexKind
	return s.run(ctx, from, limit)
}

func (s *Source) run(ctx context.Context, from bound, limit int64) (err error) {
	if s.url.QueryTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.url.QueryTimeout)
		defer cancel()
	}
	text, args, err := s.query.statement(from, limit)
	if err != nil {
		return err
	}
	rows, err := s.db.QueryContext(ctx, text, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	cells, targets, names := make([]cell, len(types)), make([]any, len(types)), make([]string, len(types))
	for i, t := range types {
		cells[i] = cell{kind: kindOf(t.DatabaseTypeName()), timedDates: s.url.Scheme == "oracle"}
		targets[i], names[i] = sql.Scanner(&cells[i]), t.Name()
	}
	column, err := s.query.indexColumn(names)
	if err != nil {
		return err
	}

	if column >= 0 {
		s.indexKind = new(cells[column].kind)
	}

	s.page = page{exact: true, text: s.page.text[:0], rows: s.page.rows[:0]}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		s.addRow(cells)
		if column < 0 {
			continue
		}
		if cells[column].null {
			return fmt.Errorf("the index, which is the column %s, is NULL in a row", names[column])
		}
		s.page.setIndex(&cells[column])
	}
	return rows.Err()
}

func (s *Source) addRow(cells []cell) {
	s.line = s.line[:0]
	for i := range cells {
		if i > 0 {
			s.line = append(s.line, s.delimiter...)
		}
		s.line = appendCSV(s.line, cells[i].text, s.delimiter, s.config.Quote)
	}
	p, start := &s.page, len(s.page.text)
	p.text = s.config.Charset.AppendEncode(p.text, s.line)
	p.rows = append(p.rows, row{start, len(p.text), len(p.text)})
}

// setIndex gives the last row its index. The order of text is the server's
// business, since it depends on a collation.
func (p *page) setIndex(c *cell) {
	last := len(p.rows) - 1
	p.text = c.appendIndex(p.text)
	p.rows[last].end = len(p.text)
	index, highest := p.index(last), p.index(p.highest)
	p.timed = c.isTime || c.kind == clock
	p.exact = p.exact && (p.timed || c.isNumber && bytes.IndexByte(index, '.') < 0)
	if c.isNumber && numberLess(index, highest) || c.isTime && bytes.Compare(index, highest) < 0 {
		p.unordered = true
	} else {
		p.highest = last
	}
}

func numberLess(a, b []byte) bool {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	if errX != nil || errY != nil || x != y || bytes.Equal(a, b) {
		return x < y
	}
	// They differ by less than a float64 can tell, as 64-bit ids often do.
	var exactA, exactB big.Rat
	_, okA := exactA.SetString(string(a))
	_, okB := exactB.SetString(string(b))
	return okA && okB && exactA.Cmp(&exactB) < 0
}
