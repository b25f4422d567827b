package sql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

const saveEvery = 200 * time.Millisecond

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

	place     place // Every row up to it has been put.
	lastMark  source.Mark
	claims    claims
	history   history
	indexKind *kind // nil until a result has shown it
	page      page
	line      []byte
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
	if err := s.startClaiming(); err != nil {
		return errors.Join(fmt.Errorf("status file %s: %w", s.position.path, err), s.db.Close(), s.lock.Close())
	}
	s.skip()
	s.takeUpClaims()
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
	if s.lock, err = lock.Inherit(lock.File, p.path+".lock"); err != nil {
		return err
	}
	if s.query.column == "" {
		_, err = count(c.StartFrom)
	}
	if err == nil {
		err = p.load(s.env)
	}
	if err != nil {
		return errors.Join(err, s.lock.Close())
	}
	p.place = parsePlace(p.saved.LastIndex, p.saved.SentRows)
	s.place = *p.place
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
			if err := s.save(); err != nil {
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

// Close implements source.Source.
func (s *Source) Close() error {
	return errors.Join(s.save(), s.db.Close(), s.lock.Close())
}
