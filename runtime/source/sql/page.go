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
}

type row struct{ start, middle, end int }

func (p *page) body(n int) []byte  { return p.text[p.rows[n].start:p.rows[n].middle] }
func (p *page) index(n int) []byte { return p.text[p.rows[n].middle:p.rows[n].end] }

// whole returns how many of the first n rows are left without those that share
// their index with row n. Only there can the next query begin.
func (p *page) whole(n int) int {
	next := p.index(n)
	for n > 0 && bytes.Equal(p.index(n-1), next) {
		n--
	}
	return n
}

// read runs the query into s.page.
func (s *Source) read(ctx context.Context, limit int64) (err error) {
	if s.url.QueryTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.url.QueryTimeout)
		defer cancel()
	}
	text, args, err := s.query.statement(s.index, limit)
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
	place, err := s.query.place(names)
	if err != nil {
		return err
	}

	s.page = page{text: s.page.text[:0], rows: s.page.rows[:0]}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if s.addRow(cells); place < 0 {
			continue
		}
		if cells[place].null {
			return fmt.Errorf("the index, which is the column %s, is NULL in a row", names[place])
		}
		s.page.setIndex(&cells[place])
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
