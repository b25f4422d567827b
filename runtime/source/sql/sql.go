package sql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/internal/lock"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

const (
	saveEvery = 200 * time.Millisecond
	// maxTies bounds a page that grows past max.rows to hold all rows of one index.
	maxTies = 1 << 20
)

// Source polls a database.
type Source struct {
	config    Config
	env       *component.Env
	out       source.Output
	url       *jdbc.URL
	query     *query
	db        *sql.DB
	lock      io.Closer
	position  position
	bookmark  *bookmark // or nil
	delimiter []byte

	index string // Every row up to it has been put.
	page  page
	line  []byte
}

// New returns a SQL source.
func New(c Config) *Source { return &Source{config: c} }

// Open implements source.Source.
func (s *Source) Open(env *component.Env, out source.Output) error {
	if err := s.prepare(env); err != nil {
		return err
	}
	s.out = out
	if err := s.restore(); err != nil {
		return errors.Join(fmt.Errorf("status file %s: %w", s.position.path, err), s.db.Close())
	}
	s.skip()
	return nil
}

// Check implements component.Checker. It logs in, and leaves the status file alone.
func (s *Source) Check(ctx context.Context, env *component.Env) error {
	if err := s.prepare(env); err != nil {
		return err
	}
	return errors.Join(component.CheckWritable(s.config.StatusDir), s.db.PingContext(ctx), s.db.Close())
}

// prepare checks the settings, and contacts nobody.
func (s *Source) prepare(env *component.Env) (err error) {
	c := &s.config
	_, size := utf8.DecodeRuneInString(c.Delimiter)
	s.env, s.delimiter = env, []byte(c.Delimiter[:size])
	if s.url, err = jdbc.Parse(c.URL); err != nil {
		return fmt.Errorf("the URL %w", err)
	}
	if len(s.url.Unused) > 0 {
		env.Log.Warn("some parameters of the URL have no effect", "parameters", s.url.Unused)
	}
	s.url.User, s.url.Password = cmp.Or(s.url.User, c.User), cmp.Or(s.url.Password, c.Password)
	if s.query, err = newQuery(c); err != nil {
		return err
	}
	connector, err := c.Driver.Connector(s.url)
	if err != nil {
		return err
	}
	s.db = sql.OpenDB(connector)
	return nil
}

// restore locks the status file, and takes the index from it.
func (s *Source) restore() (err error) {
	c, p := &s.config, &s.position
	p.path, p.saved = filepath.Join(c.StatusDir, c.StatusName), status{SourceName: s.env.Name, URL: c.URL, LastIndex: c.StartFrom}
	switch {
	case c.Query != "":
		p.saved.Query = c.Query
	case s.query.offset:
		p.saved.ColumnsToSelect, p.saved.Table = c.Columns, c.Table
	default:
		p.saved.Query = s.query.text
	}
	if err := disk.MkdirAll(disk.OS{}, c.StatusDir); err != nil {
		return err
	}
	if s.lock, err = lock.File(p.path + ".lock"); err != nil {
		return err
	}
	if s.query.column == "" {
		_, err = count(c.StartFrom)
	}
	if err == nil {
		err = p.load(s.env)
	}
	if s.index = p.saved.LastIndex; err != nil {
		return errors.Join(err, s.lock.Close())
	}
	return nil
}

// Run implements source.Source.
func (s *Source) Run(ctx context.Context) error {
	var saver sync.WaitGroup
	defer saver.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	saver.Go(func() {
		for component.Sleep(ctx, saveEvery) {
			if err := s.position.save(s.out.Safe()); err != nil {
				s.env.Warn("cannot write the status file, so a restart would repeat rows", component.Err(err))
			}
		}
	})

	for failures := 0; ctx.Err() == nil; {
		switch more, err := s.poll(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			failures++
			s.env.Failing(err)
			component.Sleep(ctx, max(component.RetryDelay(failures), min(s.config.Delay, time.Duration(failures)*time.Second)))
		case !more:
			failures = 0
			component.Sleep(ctx, s.config.Delay)
		}
	}
	return nil
}

// poll puts the next page, and reports whether more rows may be waiting.
func (s *Source) poll(ctx context.Context) (more bool, err error) {
	p, q := &s.page, s.query
	for limit := int64(s.config.MaxRows); ; limit *= 2 {
		if err := s.read(ctx, limit); err != nil {
			return false, err
		}
		// Of a query with its own limit, there is no telling whether it cut the result short.
		n := len(p.rows)
		cut := n > 0 && (q.closed || int64(n) == limit)
		switch {
		case !cut || q.column == "":
		case p.unordered:
			return false, fmt.Errorf("the rows are not in rising order of the index, so some would be skipped: end the query with ORDER BY %s", q.column)
		case p.whole(n-1) > 0:
			n = p.whole(n - 1) // Rows with the last index may lie beyond the limit.
		case limit >= maxTies && !q.closed:
			return false, fmt.Errorf("%d rows or more have the same index: raise max.rows, or use a column that tells them apart", limit)
		case !q.closed:
			continue
		}
		s.env.Working()
		return cut && q.moves(), s.put(ctx, n)
	}
}

// put puts the first n rows of the page, and moves the index over them.
func (s *Source) put(ctx context.Context, n int) error {
	var counted int64
	if s.query.column == "" {
		var err error
		if counted, err = count(s.index); err != nil {
			return err
		}
	}
	p := &s.page
	covered := true // The index covers every row that has been put.
	for start := 0; start < n; start += s.config.BatchSize {
		end := min(start+s.config.BatchSize, n)
		b := s.out.NewBatch()
		var digits [20]byte
		now := b.Copy(strconv.AppendInt(digits[:0], time.Now().UnixMilli(), 10))
		headers := append(b.NewHeaders(1), event.Header{Name: "timestamp", Value: now})
		for row := start; row < end; row++ {
			b.Add(headers, b.Copy(p.body(row)))
		}
		// A stop among rows that the index cannot tell apart would repeat the earlier ones.
		patience := ctx
		if !covered {
			patience = context.WithoutCancel(ctx)
		}
		receipt, err := s.out.Put(patience, b)
		if done := start + receipt.Events; done > start {
			covered = s.advance(counted, done, n)
			s.position.add(checkpoint{receipt.Mark, s.index})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advance sets the index for when done of the page's n rows are put, and reports
// whether it covers them all.
func (s *Source) advance(counted int64, done, n int) (covered bool) {
	switch p := &s.page; {
	case s.query.column == "":
		s.index = strconv.FormatInt(counted+int64(done), 10)
	case p.unordered && done < n:
		return false
	case p.unordered:
		s.index = string(p.index(p.highest))
	case done == n:
		s.index = string(p.index(n - 1))
	default:
		whole := p.whole(done)
		if whole > 0 {
			s.index = string(p.index(whole - 1))
		}
		return whole == done
	}
	return true
}

// Close implements source.Source.
func (s *Source) Close() error {
	return errors.Join(s.position.save(s.out.Safe()), s.db.Close(), s.lock.Close())
}
